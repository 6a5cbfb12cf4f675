package weft.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The manual's Java is taken from programs that the build compiles and runs. */
class ManualTest {
    private static final Path ROOT = Path.of("..");
    private static final Pattern JAVA_BLOCK = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);

    @Test
    void echo() throws Throwable {
        assertThat(outputOf(() -> Echo.main(new String[0]))).matches("hello over (shm|tcp)");
    }

    @Test
    void mutualTls(@TempDir Path keys) throws Throwable {
        Process script = new ProcessBuilder(
                        ROOT.resolve("testing/certificates.sh").toString(), keys.toString())
                .redirectErrorStream(true)
                .start();
        String said = new String(script.getInputStream().readAllBytes(), UTF_8);
        assertThat(script.waitFor()).as(said).isZero();
        assertThat(outputOf(() -> MutualTls.main(new String[] {keys.toString()})))
                .isEqualTo("hello, CN=client");
    }

    @ParameterizedTest
    @ValueSource(strings = {"rsocket", "scm", "o2ib"})
    void messages(String provider) throws Throwable {
        assertThat(outputOf(() -> Messages.main(new String[] {provider + "://127.0.0.1:0"})))
                .isEqualTo("512 bytes over " + provider);
        assertThat(outputOf(() -> SmallMessages.main(new String[] {provider + "://127.0.0.1:0"})))
                .isEqualTo("42 over " + provider);
    }

    @ParameterizedTest
    @ValueSource(strings = {"rsocket", "scm", "o2ib"})
    void nonBlocking(String provider) throws Throwable {
        assertThat(outputOf(() -> NonBlocking.main(new String[] {provider + "://127.0.0.1:0"})))
                .isEqualTo("8388608 bytes arrived");
    }

    @Test
    void zeroCopy() throws Throwable {
        assertThat(outputOf(() -> ZeroCopy.main(new String[0]))).isEqualTo("1048576 bytes in place: hello");
    }

    @Test
    void ownMemory() throws Throwable {
        assertThat(outputOf(() -> OwnMemory.main(new String[0]))).isEqualTo("the buffer holds two");
    }

    @Test
    void calls() throws Throwable {
        assertThat(outputOf(() -> Calls.main(new String[0]))).isEqualTo("hello");
    }

    @Test
    void blockStore() throws Throwable {
        assertThat(outputOf(() -> BlockClient.main(new String[0]))).startsWith("values of 16 B to 8 MiB came back");
    }

    @Test
    void sockets() throws Throwable {
        assertThat(outputOf(() -> SomeSockets.main(new String[0]))).isEqualTo("42 over shm");
    }

    @Test
    void lnet() throws Throwable {
        assertThat(outputOf(() -> LNetPutAndGet.main(new String[0]))).startsWith("hello from 127.0.0.1@o2ib");
    }

    @Test
    void everyJavaBlockInTheManualIsPartOfAnExample() throws IOException {
        StringBuilder examples = new StringBuilder();
        for (String project : List.of("examples", "examples/application", "examples/provider")) {
            for (Path source : files(ROOT.resolve(project).resolve("src"), ".java")) {
                examples.append(withoutSpace(Files.readString(source)));
            }
        }
        List<Path> pages = new ArrayList<>(files(ROOT.resolve("docs"), ".md"));
        pages.add(ROOT.resolve("README.md"));
        List<String> blocks = new ArrayList<>();
        for (Path page : pages) {
            JAVA_BLOCK.matcher(Files.readString(page)).results().forEach(block -> blocks.add(block.group(1)));
        }
        assertThat(blocks).isNotEmpty();
        assertThat(blocks.stream().filter(block -> examples.indexOf(withoutSpace(block)) < 0))
                .as("blocks that are in no example")
                .isEmpty();
    }

    private static List<Path> files(Path directory, String ending) throws IOException {
        try (Stream<Path> all = Files.walk(directory)) {
            return all.filter(file -> file.toString().endsWith(ending)).toList();
        }
    }

    private static String withoutSpace(String text) {
        return text.replaceAll("\\s", "");
    }

    private static String outputOf(Executable program) throws Throwable {
        PrintStream original = System.out;
        ByteArrayOutputStream captured = new ByteArrayOutputStream();
        System.setOut(new PrintStream(captured, true, UTF_8));
        try {
            program.execute();
        } finally {
            System.setOut(original);
        }
        return captured.toString(UTF_8).strip();
    }
}
