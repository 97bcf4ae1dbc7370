"""Running a system on paragraphs that are in memory, and perhaps on given candidates."""

from winnow_mt.config.options import TESTSET
from winnow_mt.core.segment import Segment
from winnow_mt.core.shards import MAX_SHARD
from winnow_mt.errors import WinnowError
from winnow_mt.pipeline import selection
from winnow_mt.pipeline.generation import load
from winnow_mt.pipeline.guards import candidate_count
from winnow_mt.pipeline.testsets import segment
from winnow_mt.select.pools import joined, whole_hypotheses
from winnow_mt.select.settings import MAX_POOL
from winnow_mt.select.winners import paragraph_texts
from winnow_mt.tables import (
    BATCH_ROWS,
    HYPOTHESES,
    by_pool,
    paragraph_batches,
    read_table,
    segments_table,
    table_writer,
    write_table,
)
from winnow_mt.tasks.translating import first_system, sharded
from winnow_mt.tasks.workspace import Workspace
from winnow_mt.text.languages import language


class Paragraphs:
    def __init__(
        self, workspace: Workspace, sources: list[str], pools: list[list[str]] | None
    ) -> None:
        """`pools` stand in for the files of the one system that has candidates of its own."""
        self.workspace, self.plan, self.count = workspace, workspace.plan, len(sources)
        self.places = [index for index, source in enumerate(sources) if source]  # no blank one
        config = self.plan.config
        self.system, testset = first_system(config), config.testsets[TESTSET]
        self.space = language(testset.target).space

        size = candidate_count(config, TESTSET, len(self.places))
        size = max(size, sum(map(len, pools or ())))
        if size > MAX_SHARD:
            raise WinnowError(f"{size:,} candidates are over the limit of {MAX_SHARD:,} a call")
        self.plan.config = sharded(config, size)

        segments = [Segment(sources[place], paragraph=n) for n, place in enumerate(self.places)]
        languages = {"source": testset.source, "target": testset.target}
        write_table(
            workspace.give(segment(self.plan, TESTSET)), segments_table(segments), languages
        )
        if pools is not None:
            self._give(segments, pools)

    def best(self) -> list[str]:
        """The system's translation of each paragraph."""
        texts = [""] * self.count
        if self.places:
            self.workspace.make(chosen := selection.select(self.plan, self.system, TESTSET))
            for batch in paragraph_batches(self.workspace.path(chosen)):
                winners = paragraph_texts(batch.filter(batch["selected"]), self.space)
                for number, text in winners.items():
                    texts[self.places[number]] = text
        return texts

    def candidates(self) -> list[list[str]]:
        """Each paragraph's whole candidates, generator by generator."""
        outputs = [
            output
            for shard in self.plan.shards(TESTSET)
            for output in selection.hypotheses(self.plan, self.system, TESTSET, shard)
            if self.places
        ]
        self.workspace.make(*outputs)
        pools: list[list[str]] = [[] for _ in range(self.count)]
        for table in (read_table(self.workspace.path(output)) for output in outputs):
            for rows in by_pool(joined(table, range(len(self.places)), self.space)):
                pools[self.places[rows["paragraph"][0].as_py()]] += rows["text"].to_pylist()
        return pools

    def _give(self, segments: list[Segment], pools: list[list[str]]) -> None:
        if len(pools) != self.count:
            given = "drafts" if self.plan.config.systems[self.system].draft else "pools"
            raise WinnowError(f"there are {self.count} paragraphs and {len(pools)} {given}")
        systems = self.plan.config.systems
        [owner] = [name for name, system in systems.items() if system.candidates]
        numbers, sources, texts = [], [], []
        for place, paragraph in zip(self.places, segments, strict=True):
            size = len(pools[place])
            if not 0 < size <= MAX_POOL:
                raise WinnowError(f"pool {place} has {size}, not 1 to {MAX_POOL} texts")
            if size > 1 and not systems[owner].metrics:
                raise WinnowError(f"{owner} needs metrics to choose among {size} candidates")
            numbers += [paragraph.paragraph] * size
            sources += [paragraph.text] * size
            texts += pools[place]
        path = self.workspace.give(load(self.plan, owner, TESTSET))
        with table_writer(path, HYPOTHESES, {}) as writer:
            for start in range(0, len(texts), BATCH_ROWS):  # so that no second copy is held
                rows = slice(start, start + BATCH_ROWS)
                writer.write_table(
                    whole_hypotheses("given", numbers[rows], sources[rows], texts[rows])
                )
