from gistner import Component, hookimpl


@hookimpl
def gistner_commands() -> list[Component]:
    return [Component("serve", "gistner_workers.command:serve")]


@hookimpl
def gistner_bulk_runners() -> list[Component]:
    return [Component("ray", "gistner_workers.bulk:run_on_ray", summary="On Ray Data")]
