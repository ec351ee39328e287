"""Who has what keeps a row for each checkout, under a name that every clone shares."""

import shutil
import time

from tests.support.browser import Visitor
from tests.support.gateway import Lost, gateway
from tests.support.machine import write


def rows(cli, name, *flags):
    return [(use["project"], use["installed"]) for use in cli("usage", name, *flags, "--json").json["usage"]]


def needing(package):
    return {"skillsync.toml": f'[dependencies]\n"{package}" = "*"\n'}


def test_folders_of_one_name_are_listed_apart_and_one_can_be_forgotten(cli, server, ns):
    demo = f"{ns}/demo"
    server.skill(demo)
    first = write(cli.project / "a/api", needing(demo))
    cli("pull", cwd=first)
    second = shutil.copytree(first, cli.project / "b/api")
    for folder in (second, second, first):
        cli("pull", cwd=folder)
    shutil.rmtree(first / ".skillsync")
    cli("pull", cwd=first)
    assert rows(cli, demo) == [("api", True), ("api", True)]

    cli("block", f"{demo}@0.1.0", "--reason", "It leaks keys")
    cli("pull", cwd=first, code=1)
    assert sorted(rows(cli, demo, "--blocked")) == [("api", False), ("api", True)]
    owner, token = server.user(owner=ns)
    assert Visitor(server, owner).text(f"/-/usage?package={demo}").count("still installed") == 1

    [line] = [line for line in cli("usage", demo, cwd=second).out.splitlines() if "this checkout" in line]
    checkout = line.split()[3]
    assert "you have no" in cli("usage", "--forget", checkout, env={"SKILLSYNC_TOKEN": token}, code=1).err
    cli("usage", "--forget", checkout)
    assert rows(cli, demo) == [("api", False)]


def test_every_clone_has_the_name_of_the_repository(cli, server, ns):
    demo = f"{ns}/demo"
    server.skill(demo)
    for folder, remote in (("one", "git@git.test:acme/shop.git"), ("two", "https://u:p@git.test/ada/shop")):
        clone = write(cli.project / folder, needing(demo))
        cli.git("init", cwd=clone)
        cli("pull", cwd=clone)
        cli.git("remote", "add", "origin", remote, cwd=clone)
        cli("pull", cwd=clone)
    cli("pull", cwd=write(clone / "apps/web", needing(demo)))
    assert rows(cli, demo) == [("shop", True), ("shop", True), ("shop/apps/web", True)]


def test_each_machine_is_a_checkout_except_in_ci(cli, other, server, ns):
    demo = f"{ns}/demo"
    server.skill(demo)
    cli.write(needing(demo))
    for machine in (cli, other):
        machine("pull", cwd=cli.project, env={"CI": "true"})
    assert len(rows(cli, demo)) == 1
    for machine in (cli, other):
        machine("pull", cwd=cli.project)
    assert len(rows(cli, demo)) == 3


def test_a_first_report_replaces_that_of_the_released_client(cli, server, ns):
    for name in ("demo", "other"):
        server.skill(f"{ns}/{name}")
    token = server.user(reader=ns)[1]

    def report(package, **more):
        server.api("PUT", "/usage", token, project="shop-2", locked={f"{ns}/{package}": "0.1.0"}, **more)
        return [(use["project"], use["checkout"]) for use in server.api("GET", "/usage", token)["usage"]]

    assert report("demo") == report("demo") == [("shop-2", None)]
    assert report("other", checkout="aa") == [("shop-2", None), ("shop-2", "aa")]
    assert report("demo", checkout="bb", shared_name="shop") == [("shop", "bb"), ("shop-2", "aa")]
    # This one is from another folder, since the client in `bb` was upgraded.
    report("demo")
    assert ("shop-2", None) in report("demo", checkout="bb", shared_name="renamed")
    cli("usage", "--forget", "shop-2", env={"SKILLSYNC_TOKEN": token})
    assert report("other", checkout="aa") == [("renamed", "bb"), ("shop-2", "aa")]


def test_a_filter_that_matches_nothing_is_not_an_all_clear(cli, server):
    public, private = server.namespace("public"), server.namespace("private")
    for ns in (public, private):
        server.skill(f"{ns}/demo")
    name, token = server.user()
    visitor = Visitor(server, name)
    stranger = {"SKILLSYNC_TOKEN": token}

    def answers(package):
        said = cli("usage", package, env=stranger, code=1).err
        page = visitor.request("GET", f"/-/usage?package={package}").data.decode()
        assert "no such package" in said.lower()
        assert "No such package" in page
        return said.replace(package, ""), page.partition("<ol")[2].replace(package, "")

    assert answers(f"{private}/demo") == answers(f"{private}/typo") == answers(f"{public}/typo")
    for namespace in (private, "demo"):
        assert "no such package or namespace" in cli("usage", namespace, env=stranger, code=1).err.lower()
        assert "No such namespace" in visitor.text(f"/-/usage?namespace={namespace}")
    assert "No such package" in visitor.text(
        f"/-/usage?package={public}/demo&namespace={server.namespace('public')}"
    )

    assert "only your own" in cli("usage", f"{public}/demo", env=stranger).err
    assert "only your own" in visitor.text(f"/-/usage?package={public}/demo")
    assert cli("usage", f"{public}/demo").err == "No project has reported any.\n"


def test_a_report_is_sent_only_when_it_is_new_or_was_not_answered(cli, server, ns):
    demo = f"{ns}/demo"
    server.skill(demo)
    cli.write(needing(demo))

    def a_day_later():
        later = time.time() + 24 * 60 * 60
        time.time = lambda: later

    with gateway(lambda: server.url, answers=[None, Lost(503)]) as (url, seen):

        def requests(*arguments, **options):
            seen.clear()
            cli(*arguments, **options)
            return [path.rpartition("/")[2] for path, _ in seen]

        cli("pull")
        cli.env["SKILLSYNC_REGISTRY"] = url
        assert requests("pull") == requests("pull") == ["check", "usage"]
        assert requests("pull") == requests("pull", "--locked") == ["check"]
        server.skill(demo, "Better.\n")
        assert "usage" in requests("update")
        assert requests("pull") == ["check"]
        cli.env["SKILLSYNC_TOKEN"] = server.user(reader=ns)[1]
        assert requests("pull") == ["check", "usage"]
        assert requests("pull", before=a_day_later) == ["check", "usage"]
