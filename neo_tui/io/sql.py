"""Names from a schema or an archive, made safe for a statement."""


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
