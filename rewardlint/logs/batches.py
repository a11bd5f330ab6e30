"""Stream the columns of a table that matter, in the order of its rows."""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor

import pyarrow
from pyarrow import csv

from rewardlint.logs.table import MAX_LINE_BYTES, Batch, Engine, Table, reading

# Large enough that Python's share of the work is slight, and small enough for the processor's cache.
BATCH_ROWS = 65_536
BLOCK_BYTES = 2 * MAX_LINE_BYTES


def read_any(
    engine: Engine, table: Table, numbers: Collection[int], texts: Collection[int]
) -> Iterator[Batch]:
    cells = [*map(table.number, numbers), *(f"c{column}::VARCHAR" for column in texts)]
    with reading(table.name):
        result = engine.connection.sql(f"SELECT {', '.join(cells)} FROM ({table.sql})")
        for batch in _ahead(iter(result.to_arrow_reader(BATCH_ROWS))):
            labels = [cells.dictionary_encode() for cells in batch.columns[len(numbers) :]]
            yield Batch(
                len(batch),
                dict(zip(numbers, batch.columns, strict=False)),
                dict(zip(texts, labels, strict=True)),
            )


def read_tidy(
    table: Table, numbers: Collection[int], texts: Collection[int], spelled: Collection[int]
) -> Iterator[Batch]:
    """Twice as fast as DuckDB, which does not stream in parallel. Anything irregular raises `ArrowInvalid`.

    The `spelled` columns hold true and false.
    """
    assert table.tidy is not None
    kinds = {str(each): pyarrow.bool_() if each in spelled else pyarrow.float64() for each in numbers}
    kinds |= {str(each): pyarrow.dictionary(pyarrow.int32(), pyarrow.string()) for each in texts}
    names = [str(column) for column in range(len(table.header))]
    with csv.open_csv(
        pyarrow.OSFile(str(table.tidy.path)),
        csv.ReadOptions(skip_rows=table.tidy.skipped, column_names=names, block_size=BLOCK_BYTES),
        csv.ParseOptions(delimiter=table.tidy.delimiter, newlines_in_values=table.tidy.quoted),
        csv.ConvertOptions(column_types=kinds, include_columns=list(kinds), null_values=[""]),
    ) as reader:
        for batch in _ahead(iter(reader)):
            cells = {each: batch[str(each)] for each in numbers}
            cells |= {each: cells[each].cast(pyarrow.float64()) for each in numbers if each in spelled}
            yield Batch(len(batch), cells, {each: batch[str(each)] for each in texts})


def _ahead(batches: Iterator[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
    """The next batch is parsed while this one is summed."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = thread.submit(next, batches, None)
            if len(batch):
                yield batch
