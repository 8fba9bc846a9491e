def pytest_runtest_logreport(report):
    """A run in the guest is long, so a failure is shown at once."""
    if report.failed:
        print(f"\n{report.longreprtext}\n{report.capstdout}", flush=True)
