import pytest

from cascade import CascadeError
from cascade_stages.runtime.batches import GpuBatches


def double_up_to(most, sizes):
    def double(batch):
        sizes.append(len(batch))
        if len(batch) > most:
            raise RuntimeError("CUDA failed with error out of memory")
        return [2 * number for number in batch]

    return double


def test_batches_shrink_until_they_fit():
    assert GpuBatches(64).run(double_up_to(3, sizes := []), range(10)) == list(range(0, 20, 2))
    assert sizes == [10, 5, 2, 2, 2, 2, 2]


def test_an_item_that_never_fits_is_a_clear_error():
    with pytest.raises(CascadeError, match="too little free memory"):
        GpuBatches(64).run(double_up_to(0, []), range(10))
