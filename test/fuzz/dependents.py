"""The ops of dependent launch, in the token order of accesses. A kernel that runs alone must not feel them."""

TOKEN = "!tile.token"


def emit(p, name, token=None):
    p.traits.add("dependent launch")
    return p.op(f"tile.gdc_{name}_tko" + f" token = {token}" * bool(token), TOKEN)


def before(p, c, token=None):
    """The token for an access that must follow `token`, and perhaps the kernels before this one."""
    if not p.is_dependent:
        return token
    where = c.pick("waits", {"nowhere": 2, "at the start": 5, "here": 2})
    if where == "here":
        return emit(p, "wait", token)
    if where == "nowhere":
        return token
    if not p.first_wait:
        with p.outside(len(p.frames)):
            p.first_wait = emit(p, "wait")
    return p.join(p.first_wait, token) if token else p.first_wait


def after(p, c, token):
    """A token that follows the access that gave `token`, which may admit the next kernel."""
    if p.is_dependent and c.chance("admits", 0.3):
        return emit(p, "launch_dependents", token)
    return token
