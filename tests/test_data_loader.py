from pathlib import Path

import numpy as np
import pytest

from pointer_tsp.data_loader import TSPDataLoader
from pointer_tsp.problem.groups import as_rows
from pointer_tsp.problems.points.generators import standard_test_set
from pointer_tsp.support.errors import InputError
from tests.support import cities, length, optimum, tiny


def keys(groups):
    return [row.points.astype(np.float32).tobytes() for row in as_rows(groups)]


def test_sizes_cover_the_range_and_labels_are_optimal():
    groups = TSPDataLoader(tiny(min_data_length=4, max_data_length=7)).train(0, 256)
    assert [group.points.shape[1] for group in groups] == [4, 5, 6, 7]
    for points, tour in as_rows(groups)[::8]:
        assert length(points, tour) == pytest.approx(optimum(points))


def test_instances_depend_on_the_seed_and_not_on_what_was_asked_before():
    first, second = TSPDataLoader(tiny()), TSPDataLoader(tiny(data_dir="other"))
    whole = keys(first.train(0, 600))
    assert keys(second.train(300, 300)) == whole[300:]
    assert keys(second.train(0, 5, labelled=False)) == whole[:5]
    assert not set(keys(TSPDataLoader(tiny(random_seed=1)).train(0, 600))) & set(whole)


def test_all_seeds_share_the_validation_set():
    assert keys(TSPDataLoader(tiny(random_seed=1)).valid) == keys(TSPDataLoader(tiny()).valid)


def test_the_three_sets_are_apart_even_with_the_test_seed():
    config = tiny(min_data_length=20, max_data_length=20, random_seed=1234, valid_num=64)
    loader = TSPDataLoader(config)
    test = {row.astype(np.float32).tobytes() for row in standard_test_set(64, 20)}
    assert len(test | set(keys(loader.valid)) | set(keys(loader.train(0, 64)))) == 3 * 64


def test_an_epoch_is_train_num_instances():
    found = keys(TSPDataLoader(tiny(train_num=10)).train(0, 25))
    assert found[:10] == found[10:20]
    assert len(set(found)) == 10


def test_the_cache_is_used_and_a_damaged_file_is_made_again(monkeypatch):
    expected = keys(TSPDataLoader(tiny()).train(0, 9))
    (file,) = Path("data/labels").iterdir()
    with monkeypatch.context() as patch:
        patch.setattr("pointer_tsp.data_loader.label_all", None)
        assert keys(TSPDataLoader(tiny()).train(0, 9)) == expected
    file.write_bytes(file.read_bytes()[:500])
    assert keys(TSPDataLoader(tiny()).train(0, 9)) == expected
    assert keys(TSPDataLoader(tiny(distribution="clustered")).train(0, 9)) != expected


def test_own_labels_are_kept_and_validation_is_held_out():
    points, order = cities(30, 6), [0, 2, 4, 1, 3, 5]
    np.savez("mine.npz", locs=np.vstack([points, points]), tours=np.tile(order, (60, 1)))
    loader = TSPDataLoader(tiny(train_data="mine.npz", valid_num=5))
    epoch = loader.train(0, loader.train_num)
    assert (epoch[0].tours == order).all()
    assert len(set(keys(epoch))) == 25
    assert not set(keys(epoch)) & set(keys(loader.valid))


@pytest.mark.parametrize("placeholders", [{}, {"tours": np.tile(np.arange(6), (20, 1))}])
def test_an_own_set_without_labels_gets_ours(placeholders):
    np.savez("mine.npz", locs=1000 * cities(20, 6), **placeholders)
    for points, tour in as_rows(TSPDataLoader(tiny(train_data="mine.npz")).train(0, 4)):
        assert length(points, tour) == pytest.approx(optimum(points))


def test_sizes_that_cannot_be_trained_on_are_refused():
    with pytest.raises(InputError, match="4 to 10000 cities"):
        TSPDataLoader(tiny(max_data_length=15000))


def test_the_dataset_is_one_padded_epoch():
    loader = TSPDataLoader(tiny(train_num=70, batch_size=48))
    batches = list(loader.dataset().as_numpy_iterator())
    assert [len(batch["sizes"]) for batch in batches] == [48, 22]
    points, tour = as_rows(loader.train(40, 1))[0]
    size = batches[0]["sizes"][40]
    assert np.array_equal(batches[0]["points"][40, :size], points)
    assert np.array_equal(batches[0]["tours"][40, :size], tour)
