package weft.provider.o2ib.connection;

import java.nio.file.Files;
import java.nio.file.Path;

/** Finds the provider's page, from the module's folder or from the project's. */
final class Manual {
    private Manual() {}

    static Path path() {
        Path fromProject = Path.of("docs", "o2ib.md");
        return Files.exists(fromProject) ? fromProject : Path.of("..", "..").resolve(fromProject);
    }
}
