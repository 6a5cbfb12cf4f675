package weft.cli.copy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.linux.OpenFile;

/** Each case runs with an unnamed file, and with the hidden one that other file systems get. */
class IncomingFileTest {
    private static final Entry FILE = new Entry(Entry.Kind.FILE, new RawPath("file"), 0644, 0, 0, 1, RawPath.EMPTY);

    @TempDir
    Path directory;

    private OpenFile root;
    private Destination destination;

    @BeforeEach
    void open() throws IOException {
        root = OpenFile.WORKING_DIRECTORY.openDirectory(directory.toString().getBytes(UTF_8));
        destination = new Destination(root);
    }

    @AfterEach
    void close() {
        root.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void appearsOnlyWhenPublished(boolean hidden) throws IOException {
        IncomingFile incoming = create(hidden, false);
        assertThat(directory.resolve("file")).doesNotExist();
        incoming.publish(root);
        incoming.close(destination);
        assertThat(directory.resolve("file")).hasContent("x");
        assertThat(directory.toFile().list()).containsExactly("file");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void vanishesUnlessPublished(boolean hidden) throws IOException {
        create(hidden, false).close(destination);
        assertThat(directory).isEmptyDirectory();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void sparesAFileThatAppearedMeanwhile(boolean hidden) throws IOException {
        IncomingFile incoming = create(hidden, false);
        Path target = Files.writeString(directory.resolve("file"), "first");
        assertThatIOException().isThrownBy(() -> incoming.publish(root)).withMessageContaining("taken its name");
        incoming.close(destination);
        assertThat(target).hasContent("first");
        assertThat(directory.toFile().list()).containsExactly("file");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void replacesALinkAndNotWhatItPointsTo(boolean hidden) throws IOException {
        Path outside = Files.writeString(directory.resolve("outside"), "precious");
        Path link = Files.createSymbolicLink(directory.resolve("file"), outside);
        IncomingFile incoming = create(hidden, true);
        incoming.publish(root);
        incoming.close(destination);
        assertThat(link).hasContent("x");
        assertThat(outside).hasContent("precious");
    }

    @Test
    void aLaterCopyTakesOverAHiddenNameAndTheEarlierCannotPublishIt() throws IOException {
        IncomingFile earlier = create(true, false);
        IncomingFile later = create(true, false);
        assertThatIOException().isThrownBy(() -> earlier.publish(root)).withMessageContaining("another copy");
        earlier.close(destination);
        later.publish(root);
        later.close(destination);
        assertThat(directory.toFile().list()).containsExactly("file");
    }

    private IncomingFile create(boolean hidden, boolean replaces) throws IOException {
        IncomingFile incoming = hidden
                ? IncomingFile.createHidden(destination, FILE, replaces)
                : IncomingFile.create(destination, FILE, replaces);
        incoming.file().write(Arena.ofAuto().allocateFrom("x"), 0, 1);
        return incoming;
    }
}
