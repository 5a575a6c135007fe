from gistner import Component, hookimpl


@hookimpl
def gistner_commands() -> list[Component]:
    return [Component("serve", "gistner_workers.command:serve")]
