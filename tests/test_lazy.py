from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from wearaudit._lazy import cached_property


def test_two_objects_find_a_cached_attribute_at_the_same_time_and_only_once():
    both_inside = Barrier(2, timeout=10)

    class Waiting:
        @cached_property
        def place(self):
            return both_inside.wait()

    objects = [Waiting(), Waiting()]
    with ThreadPoolExecutor(2) as pool:
        places = list(pool.map(lambda each: each.place, objects))
    assert sorted(places) == [0, 1]
    assert [each.place for each in objects] == places
