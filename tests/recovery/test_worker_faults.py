"""Workers that die, freeze, come and go."""


def test_killed_mid_stream(pipeline):
    pipeline.send(50_000)
    worker = pipeline.start_worker()
    pipeline.wait(pipeline.counted, "the first batch")

    worker.kill()

    assert 0 < pipeline.counted() < 50_000
    pipeline.start_worker()
    pipeline.assert_exact()


def test_paused_past_the_group_timeout(pipeline):
    frozen, other = pipeline.start_worker(), pipeline.start_worker()
    with pipeline.flowing():
        pipeline.await_members(2)
        pipeline.wait(lambda: frozen.metric("posts_total"), "both workers to be busy")
        pipeline.send(5_000)
        frozen.pause()
        pipeline.await_members(1)
        pipeline.wait(lambda: other.metric("partitions") == 4, "the other to take over")
        pipeline.await_progress()

        frozen.resume()

        pipeline.await_members(2)
        before = frozen.metric("posts_total")
        pipeline.wait(lambda: frozen.metric("posts_total") > before, "it to work again")
    pipeline.assert_exact()


def test_joining_and_leaving_under_load(pipeline):
    with pipeline.flowing():
        for members in (1, 2, 3):
            worker = pipeline.start_worker()
            pipeline.await_members(members)
            pipeline.wait(lambda: worker.metric("posts_total"), "it to work")  # noqa: B023
        for worker in pipeline.workers[:2]:
            worker.stop()
            assert worker.status == 0
            pipeline.await_progress()
    pipeline.assert_exact()


def test_one_id_on_several_partitions(pipeline):
    workers = [pipeline.start_worker(), pipeline.start_worker()]
    pipeline.await_members(2)
    messages = pipeline.invent(2_000)

    producer = pipeline.input.producer()
    for key, value in messages:  # side by side, so that the workers race for each id
        for partition in range(4):
            producer.produce(pipeline.input.name, value, key, partition)
    assert producer.flush(60) == 0

    pipeline.assert_exact()
    assert sum(worker.metric("posts_total") for worker in workers) == 2_000
    assert sum(worker.metric("duplicates_total") for worker in workers) == 6_000
