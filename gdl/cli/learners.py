"""`gdl learners`"""

import click

from gdl.cli import common


@click.command()
@click.argument("name", required=False)
@common.json
def learners(name: str | None, json: bool) -> None:
    """List the installed learners, or describe one and its options."""
    from gdl.learning import registry
    from gdl.report.learners import learner_blocks, learner_facts, learners_table
    from gdl.report.terminal import blocks_text, table_lines

    installed = registry.learners()
    if name is None:
        every = [learner_facts(name, each) for name, each in installed.items()]
        common.print_json(every) if json else print("\n".join(table_lines(learners_table(every))))
    else:
        facts = learner_facts(name, installed.get(name) or registry.Registered(registry.find(name), "", ""))
        common.print_json(facts) if json else print(blocks_text(learner_blocks(facts)))
