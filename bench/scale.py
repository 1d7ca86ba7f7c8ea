"""A small memory beside a large one: search, write and memory, through HTTP."""

from appliance.measuring import serving
from bench import peers


def main() -> None:
    chosen = peers.options(__doc__, [10_000, 100_000]).parse_args()
    small, large = chosen.notes[0], chosen.notes[-1]
    with (
        peers.borrowed(peers.filled_ours(chosen.keep, small)) as small_data,
        peers.borrowed(peers.filled_ours(chosen.keep, large)) as large_data,
    ):
        for data in (small_data, large_data):
            with serving.our_server(data):  # this start reads the copied files again
                pass
        with serving.our_server(small_data) as first, serving.our_server(large_data) as second:
            rows = peers.side_by_side(first, second, (small, large))
            rows["start to first answer, s"] = first.start_seconds, second.start_seconds
    peers.print_rows((f"{small:,} notes", f"{large:,} notes"), rows)


if __name__ == "__main__":
    main()
