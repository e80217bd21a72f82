"""The names that a reader makes: of nodes and functions, and of kinds."""


class UniqueNames(dict[str, int]):
    """Hands out each name once."""

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self:
            self[wanted] += 1
            name = f"{wanted}_{self[wanted]}"
        self[name] = 0
        return name


def camel_case(name: str) -> str:
    return name.title().replace("_", "")


def kinds_by_name(rows: str) -> dict[str, str]:
    """Each row is `name=Kind`, or only the name where the kind is that in CamelCase."""
    return {name: kind or camel_case(name) for name, _, kind in (row.partition("=") for row in rows.split())}
