// Prints, as JSON, what the loaders of @cursor/sdk find in the current folder. Run by cursor_loaders.py.
import { writeFileSync } from "node:fs";
import { register } from "node:module";
import { pathToFileURL } from "node:url";

// The SDK exports neither its table of modules nor its workspace, so each gets a global name as it is imported.
// These patterns, and the numbers and names below, fit the version in the Makefile.
async function load(url, context, next) {
  const loaded = await next(url, context);
  if (!url.includes("/@cursor/sdk/")) return loaded;
  const source = String(loaded.source)
    .replace(/\b(\w+)\.f\.j=/, "globalThis.cursorModules=$1,$&")
    .replace(/=await \w+\(\{workingDirectory:\w+,\.\.\./g, "=globalThis.cursorWorkspace$&");
  return { ...loaded, source };
}

const [entry, reportPath, events] = process.argv.slice(2);
register(`data:text/javascript,export ${encodeURIComponent(load)}`);
await import(pathToFileURL(entry));
const modules = globalThis.cursorModules;
await Promise.all([modules.e(596), modules.e(931)]);
await modules("./src/agent/local-executor.ts").createLocalExecutor({
  workingDirectory: process.cwd(),
  settingSources: ["project", "user"],
});
const { services } = globalThis.cursorWorkspace;
const context = modules("../context/dist/core.js").q6();

const { hookExecutor } = services.hooksRuntime.createSessionRuntime();
const replies = [];
for (const [step, event] of JSON.parse(events)) {
  replies.push((await hookExecutor.executeHookForStep(step, { conversation_id: "test", ...event })) ?? null);
}
const report = {
  rules: await services.cursorRulesService.getAllCursorRules(context),
  skills: await services.getAgentSkills(context),
  subagents: await services.subagentsService.getAllSubagents(),
  hooks: services.hooksRuntime.hooksConfig,
  hook_replies: replies,
  mcp_tools: (await services.mcpLease?.getTools(context)) ?? [],
};
writeFileSync(reportPath, JSON.stringify(report));
process.exit(0);
