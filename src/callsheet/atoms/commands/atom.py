"""`callsheet atom`."""

from callsheet.support.flags import command_app

app = command_app("atom", "Check, run and search atoms: Python files that each hold one tool.")
app.command("callsheet.atoms.commands.check:check", name="test", help="Check atoms without running them.")
app.command(
    "callsheet.atoms.commands.run:run",
    name="run",
    help="Execute one atom, and count the run toward its stage.",
)
app.command("callsheet.atoms.commands.stages:list_atoms", name="list", help="Show each atom and its stage.")
app.command(
    "callsheet.atoms.commands.stages:promote",
    name="promote",
    help="Write a bundle's stage to seed_registry.py.",
)
app.command(
    "callsheet.atoms.commands.stages:search", name="search", help="Find a verified atom by what it does."
)
