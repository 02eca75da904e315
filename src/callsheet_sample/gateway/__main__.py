"""`python -m callsheet_sample.gateway`: serve the gateway, or with `cron`, manage its scheduled jobs."""

import sys


def main() -> int:
    if sys.argv[1:2] == ["cron"]:  # It runs often and needs no server, so it imports none.
        from callsheet_sample.gateway import cron

        return cron.main(sys.argv[2:])
    from callsheet_sample.gateway import server

    return server.main(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
