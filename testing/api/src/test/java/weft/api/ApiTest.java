package weft.api;

import static org.assertj.core.api.Assertions.assertThat;

import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.config.Options;
import japicmp.model.JApiClass;
import japicmp.output.stdout.StdoutOutputGenerator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds the API that the manual shows to its promise, and shows that the check notices what it should. */
class ApiTest {
    private static final Path PROMISED = Path.of("promised.txt");
    private static final String INTERFACE = "type weft/provider/Pipe ";

    private static List<String> exported;

    @TempDir
    private Path work;

    @BeforeAll
    static void readExports() throws IOException {
        exported = Exports.onClassPath();
        if (Boolean.getBoolean("promise")) {
            Files.write(PROMISED, Promise.ofCheckout(Path.of("../..")).narrow(exported));
        }
    }

    @Test
    void whatWasPromisedStillLinksAndCompiles() throws IOException {
        List<String> promised = Files.readAllLines(PROMISED);
        assertThat(promised).isNotEmpty();
        assertThat(breaks(promised, exported))
                .as("changes that would break users; see The promised API in docs/building.md")
                .isEmpty();
    }

    @Test
    void nothingExportedMentionsATypeThatIsNot() {
        List<String> types = exported.stream()
                .filter(line -> line.startsWith("type "))
                .map(line -> line.split(" ", -1)[1])
                .toList();
        Pattern ours = Pattern.compile("weft/[\\w/$]+");
        assertThat(exported)
                .filteredOn(line ->
                        !ours.matcher(line).results().map(MatchResult::group).allMatch(types::contains))
                .isEmpty();
    }

    @Test
    void packagesThatAreNotExportedToEveryoneAreFree() {
        assertThat(exported)
                .anyMatch(line -> line.startsWith("type weft/device/Host "))
                .anyMatch(line -> line.startsWith("type weft/conformance/FabricConformance "))
                .anyMatch(line -> line.startsWith("type weft/sockets/"))
                .noneMatch(line -> line.matches("type weft/(device/internal|provider/support|linux|cli)/.*"));
    }

    @Test
    void aRemovedMethodBreaks() throws IOException {
        assertThat(breaks(with("method gone type=()V is=public,abstract"), exported))
                .contains("REMOVED METHOD", "gone()");
    }

    @Test
    void aNewAbstractMethodOfAnInterfaceThatUsersImplementBreaks() throws IOException {
        assertThat(breaks(exported, with("method added type=()V is=public,abstract")))
                .contains("NEW METHOD", "added()");
    }

    @Test
    void aNewAbstractMethodOfAnInterfaceThatOnlyWeftImplementsPasses() throws IOException {
        assertThat(breaks(exported, with("type weft/fabric/Region ", "method added type=()V is=public,abstract")))
                .isEmpty();
    }

    @Test
    void onlyWhatIsShownIsPromisedWithTheTypesThatItMentions() {
        List<String> promised =
                new Promise(List.of("Weft.listen(address).serve(handler); queue.poll(batch)")).narrow(exported);
        assertThat(promised)
                .map(line -> line.strip().split(" ", -1)[1])
                .contains("weft/fabric/Weft", "listen", "weft/fabric/Server", "serve", "handle")
                .doesNotContain("connect", "accept", "weft/device/WorkQueue", "poll");
    }

    @Test
    void aChangedConstantBreaks() throws IOException {
        String field = " type=I is=public,static,final";
        assertThat(breaks(with("field SIZE:1" + field), with("field SIZE:2" + field)))
                .contains("REMOVED FIELD", "SIZE:1");
    }

    @Test
    void additionsPass() throws IOException {
        List<String> more = with("method added type=()V is=public");
        more.add("type weft/fabric/Added is=public,interface,abstract extends=java/lang/Object");
        more.add("  method run type=()V is=public,abstract");
        assertThat(breaks(exported, more)).isEmpty();
    }

    /** Today's exports, with one more member in an interface that users implement. */
    private static List<String> with(String member) {
        return with(INTERFACE, member);
    }

    private static List<String> with(String type, String member) {
        var lines = new ArrayList<String>();
        for (String line : exported) {
            lines.add(line);
            if (line.startsWith(type)) {
                lines.add("  " + member);
            }
        }
        assertThat(lines).hasSize(exported.size() + 1);
        return lines;
    }

    /** Returns japicmp's report on the types that changed incompatibly, in binary or in source. */
    private String breaks(List<String> before, List<String> after) throws IOException {
        Path oldJar = Stubs.write(before, work.resolve("old.jar"));
        Path newJar = Stubs.write(Promise.withoutFreeMethods(after, before), work.resolve("new.jar"));
        var comparison = new JarArchiveComparatorOptions();
        comparison.setClassPathMode(JarArchiveComparatorOptions.ClassPathMode.TWO_SEPARATE_CLASSPATHS);
        comparison.setOldClassPath(List.of(oldJar.toString()));
        comparison.setNewClassPath(List.of(newJar.toString()));
        List<JApiClass> broken = new ArrayList<>(new JarArchiveComparator(comparison)
                .compare(new JApiCmpArchive(oldJar.toFile(), "promised"), new JApiCmpArchive(newJar.toFile(), "now")));
        broken.removeIf(type -> type.isBinaryCompatible() && type.isSourceCompatible());
        Options report = Options.newDefault();
        report.setOutputOnlyModifications(true);
        return broken.isEmpty() ? "" : new StdoutOutputGenerator(report, broken).generate();
    }
}
