from headrace.connectors.pool import MOST_IDLE, Pool


class Item:
    usable, closed = True, False

    def is_usable(self):
        return self.usable

    def close(self):
        self.closed = True


def used(pool, key):
    with pool.lease(key, Item) as item:
        return item


def test_an_item_has_one_user_at_a_time_and_is_then_reused():
    pool = Pool()
    with pool.lease("a", Item) as first:
        assert used(pool, "a") is not first
    assert used(pool, "a") is first
    assert used(pool, "b") is not first


def test_an_unusable_item_is_closed_and_replaced():
    pool = Pool()
    first = used(pool, "a")
    first.usable = False
    assert used(pool, "a") is not first
    assert first.closed


def test_the_longest_idle_is_closed_when_there_are_too_many():
    pool = Pool()
    items = [used(pool, key) for key in range(MOST_IDLE + 1)]
    assert [item.closed for item in items] == [True] + [False] * MOST_IDLE
