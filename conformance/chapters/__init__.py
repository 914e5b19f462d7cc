"""A module per chapter of the standard."""

from conformance.chapters import (
    array_object,
    creation,
    data_types,
    elementwise,
    fft,
    indexing,
    inspection,
    linalg,
    linear_algebra,
    manipulation,
    searching,
    sets,
    signatures,
    sorting,
    special_cases,
    statistical,
    utility,
)

_MODULES = (
    *(signatures, inspection, data_types, creation, array_object, indexing, elementwise),
    *(special_cases, manipulation, searching, sets, sorting, statistical, utility),
    *(linear_algebra, linalg, fft),
)
CHAPTERS = {module.CHAPTER.name: module.CHAPTER for module in _MODULES}
