from tests.parts.preloaded import preload

preload(
    [
        *(f"cli.commands.{name}" for name in ("audit", "export", "report", "simulate")),
        *(f"analytics.{name}" for name in ("report.page", "simulate.simulator", "export.exporter", "export.lake")),
        "audit.export_audit",
    ],
    ["tests.parts.forks"],
)
