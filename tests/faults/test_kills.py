from bench import kills


def test_a_killed_server_loses_nothing_that_it_acknowledged(models):
    writes, faults = kills.run(kills=3, seed=1)
    assert (writes >= 3, faults) == (True, [])
