from collections.abc import Callable

class SampleDataLogic:
    @staticmethod
    def registerCustomSampleDataSource(
        *,
        category: str,
        sampleName: str,
        thumbnailFileName: str,
        uris: list[str],
        fileNames: list[str],
        customDownloader: Callable[[object], None],
    ) -> None: ...
