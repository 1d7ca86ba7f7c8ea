from bench import load


def test_fifty_agents_meet_no_error_and_lose_nothing_beside_a_dream_and_backups(models):
    samples = []
    assert load.run(50, seconds=4, pause=1, samples=2, sampled=samples.append) == []
    assert samples[-1].records > 0
    assert samples[-1].dream
