"""The routes for signing in, and for users, tokens, namespaces and members."""

from skillsync.client.effects import HARMLESS, REPEATABLE, once
from skillsync.client.routes import RouteGroup
from skillsync_schemas import api


class AccountRoutes(RouteGroup):
    """Manages who can use the registry, and with which roles."""

    def whoami(self) -> api.Identity:
        """The user, with the roles that the token can use."""
        return self._ask(api.Identity, "GET", "/whoami", HARMLESS)

    def start_device_login(self, device: api.NewDevice) -> api.DeviceCode:
        """Get a code to approve in a browser. One that nobody saw expires unused."""
        return self._ask(api.DeviceCode, "POST", "/device", HARMLESS, device)

    def poll_device_login(self, poll: api.DevicePoll) -> api.IssuedToken:
        """Collect the token of an approved code. The registry gives it only once."""
        effect = once("run `skillsync login` again, then revoke any extra token in `skillsync token list`")
        return self._ask(api.IssuedToken, "POST", "/device/token", effect, poll)

    def list_users(self) -> api.Users:
        return self._ask(api.Users, "GET", "/users", HARMLESS)

    def add_user(self, new: api.NewUser) -> api.UserInfo:
        effect = once("`skillsync user list` shows whether the user was added")
        return self._ask(api.UserInfo, "POST", "/users", effect, new)

    def change_user(self, name: str, settings: api.UserSettings) -> api.UserInfo:
        return self._ask(api.UserInfo, "PATCH", f"/users/{name}", REPEATABLE, settings)

    def invite_user(self, name: str) -> api.Invitation:
        effect = once(f"`skillsync user invite {name}` makes a link that replaces any earlier one")
        return self._ask(api.Invitation, "POST", f"/users/{name}/invitation", effect)

    def list_tokens(self, user: str | None) -> api.Tokens:
        return self._ask(api.Tokens, "GET", "/tokens", HARMLESS, user=user)

    def create_token(self, new: api.NewToken) -> api.IssuedToken:
        user = f" --user {new.user}" if new.user else ""
        effect = once(
            f"see `skillsync token list{user}`; revoke the token if it is there, and create another"
        )
        return self._ask(api.IssuedToken, "POST", "/tokens", effect, new)

    def created_tokens(self, number: int) -> api.Tokens:
        return self._ask(api.Tokens, "GET", f"/tokens/{number}/created", HARMLESS)

    def revoke_token(self, number: int, *, keep_created: bool) -> None:
        effect = once("`skillsync token list` shows the tokens that are left")
        self._send("DELETE", f"/tokens/{number}", effect, keep_created=keep_created or None)

    def revoke_own_token(self) -> None:
        """Revoke the token that this connection sends."""
        self._send("DELETE", "/token", REPEATABLE)

    def list_namespaces(self) -> api.Namespaces:
        return self._ask(api.Namespaces, "GET", "/namespaces", HARMLESS)

    def create_namespace(self, new: api.NewNamespace) -> api.NamespaceInfo:
        effect = once("`skillsync namespace list` shows whether it was created")
        return self._ask(api.NamespaceInfo, "POST", "/namespaces", effect, new)

    def change_namespace(self, name: str, settings: api.NamespaceSettings) -> api.NamespaceInfo:
        return self._ask(api.NamespaceInfo, "PATCH", f"/namespaces/{name}", REPEATABLE, settings)

    def list_members(self, namespace: str) -> api.Members:
        return self._ask(api.Members, "GET", f"/namespaces/{namespace}/members", HARMLESS)

    def set_member(self, namespace: str, user: str, role: api.Role) -> api.MemberRole:
        """Give a role, and return the one that counts. The registry names it only if it is another."""
        path = f"/namespaces/{namespace}/members/{user}"
        other = self._send("PUT", path, REPEATABLE, api.Membership(role=role))
        return api.MemberRole.model_validate(other or {"namespace": namespace, "user": user, "role": role})

    def remove_member(self, namespace: str, user: str) -> api.MemberRole:
        """Take away the role that an owner gave, and return what the user is left with."""
        effect = once(f"`skillsync member list {namespace}` shows who is left")
        other = self._send("DELETE", f"/namespaces/{namespace}/members/{user}", effect)
        return api.MemberRole.model_validate(other or {"namespace": namespace, "user": user, "role": None})
