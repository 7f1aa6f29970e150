"""`mapping` (also called `bloblang`) and `mutation`."""

from typing import ClassVar

from msgspec import structs

from headrace.stream.component import Bloblang
from headrace.stream.loop import Loop
from headrace.stream.operations import Operation, Step
from headrace.stream.processors import Processor


class MappingProcessor(Processor, kw_only=True):
    only_field: ClassVar[str | None] = "mapping"
    in_place: ClassVar[bool] = False

    mapping: Bloblang

    def operations(self) -> list[Operation]:
        return [_Withhold(), _Map(self)] if self.mapping.analysis.merges else [_Map(self)]


class Mutation(MappingProcessor, kw_only=True):
    in_place: ClassVar[bool] = True


class _Withhold(Step):
    def emit(self, loop: Loop) -> None:
        loop.withhold_if_failed()


class _Map(Step):
    def __init__(self, processor: MappingProcessor) -> None:
        self._processor = processor
        analysis = processor.mapping.analysis
        self.analysis = structs.replace(analysis, reads={()}) if processor.in_place else analysis
        self.keeps_document = processor.mapping.may_keep_content

    def emit(self, loop: Loop) -> None:
        processor = self._processor
        with loop.attempt(processor.identity):
            root = processor.mapping.emit(
                loop.message, loop.filter, in_place=processor.in_place, final=not loop.ahead.anything
            )
        if root.types & {str, bytes}:
            loop.content_is_plain = False
