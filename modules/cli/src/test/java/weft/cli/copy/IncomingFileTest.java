package weft.cli.copy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IncomingFileTest {
    @TempDir
    Path directory;

    @Test
    void appearsOnlyWhenPublished() throws IOException {
        Path target = directory.resolve("file");
        try (var file = new IncomingFile(target)) {
            file.channel().write(ByteBuffer.wrap(new byte[] {'x'}));
            assertThat(target).doesNotExist();
            file.publish(false);
        }
        assertThat(target).hasContent("x");
        assertThat(directory.toFile().list()).containsExactly("file");
    }

    @Test
    void sparesAFileThatAppearedMeanwhile() throws IOException {
        Path target = directory.resolve("file");
        try (var file = new IncomingFile(target)) {
            Files.writeString(target, "first");
            assertThatIOException().isThrownBy(() -> file.publish(false));
        }
        assertThat(target).hasContent("first");
        assertThat(directory.toFile().list()).containsExactly("file");
    }

    @Test
    void replacesALinkAndNotWhatItPointsTo() throws IOException {
        Path outside = Files.writeString(directory.resolve("outside"), "precious");
        Path link = Files.createSymbolicLink(directory.resolve("link"), outside);
        try (var file = new IncomingFile(link)) {
            file.publish(true);
        }
        assertThat(link).isEmptyFile();
        assertThat(outside).hasContent("precious");
    }
}
