package weft.device.verbs.library;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.GroupLayout;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.UnionLayout;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weft.device.verbs.StrictAdapter;
import weft.device.verbs.generated.Rdma;
import weft.device.verbs.generated.ibv_context_ops;

/** Has the C compiler check the bindings against the installed headers. */
class LayoutTest {
    private static final Path SYMBOLS = Path.of("bindings/symbols.txt");

    @TempDir
    Path directory;

    @BeforeEach
    void needsHeaders() {
        StrictAdapter.load();
        assumeTrue(
                Stream.of("/usr/bin/cc", "/usr/include/infiniband/verbs.h", "/usr/include/rdma/rdma_cma.h")
                        .allMatch(file -> Files.exists(Path.of(file))),
                "needs a C compiler, libibverbs-dev and librdmacm-dev");
    }

    @Test
    void everySizeOffsetAndConstantIsTheCompilers() throws Exception {
        List<String> claims = new ArrayList<>();
        for (String line : Files.readAllLines(SYMBOLS)) {
            List<String> words = List.of(line.split(" ", -1));
            for (String name : words.subList(1, words.size())) {
                switch (words.getFirst()) {
                    case "struct", "union" -> describe(claims, words.getFirst() + " " + name, layoutOf(name));
                    case "constant" ->
                        claims.add(name + " == " + Rdma.class.getMethod(name).invoke(null));
                    default -> {}
                }
            }
        }
        assertThat(claims).contains("offsetof(struct ibv_send_wr, wr.atomic.swap) == 56", "IBV_QPT_RC == 2");
        assertThat(complaints(claims)).isEmpty();
    }

    @Test
    void aWrongClaimIsNoticed() throws Exception {
        assertThat(complaints(List.of("sizeof(struct ibv_wc) == 47"))).contains("sizeof(struct ibv_wc) == 47");
    }

    @Test
    void theDataPathDiffersFromTheFunctionTableOnlyInTakingPointersAsNumbers() {
        assertThat(Stream.of(
                        ibv_context_ops.post_send.descriptor(),
                        ibv_context_ops.post_recv.descriptor(),
                        ibv_context_ops.post_srq_recv.descriptor()))
                .allSatisfy(post -> assertThat(sizes(post)).isEqualTo(sizes(DataPath.POST_SIGNATURE)));
        assertThat(sizes(ibv_context_ops.poll_cq.descriptor())).isEqualTo(sizes(DataPath.POLL_SIGNATURE));
    }

    private static List<Long> sizes(FunctionDescriptor function) {
        return Stream.concat(function.returnLayout().stream(), function.argumentLayouts().stream())
                .map(MemoryLayout::byteSize)
                .toList();
    }

    private static GroupLayout layoutOf(String name) throws ReflectiveOperationException {
        Method layout = Class.forName(Rdma.class.getPackageName() + "." + name).getMethod("layout");
        return (GroupLayout) layout.invoke(null);
    }

    private static void describe(List<String> claims, String type, GroupLayout layout) {
        if (layout.memberLayouts().stream().noneMatch(LayoutTest::isMutex)) {
            claims.add("sizeof(" + type + ") == " + layout.byteSize());
        }
        describeMembers(claims, type, "", 0, layout);
    }

    private static void describeMembers(
            List<String> claims, String type, String prefix, long start, GroupLayout group) {
        long offset = start;
        for (MemoryLayout member : group.memberLayouts()) {
            if (isMutex(member)) {
                return;
            }
            String name = member.name().orElse("$padding");
            boolean named = !name.startsWith("$");
            if (named) {
                claims.add("offsetof(" + type + ", " + prefix + name + ") == " + offset);
                claims.add("sizeof(((" + type + " *) 0)->" + prefix + name + ") == " + member.byteSize());
            }
            if (member instanceof GroupLayout inner) {
                describeMembers(claims, type, named ? prefix + name + "." : prefix, offset, inner);
            }
            offset += group instanceof UnionLayout ? 0 : member.byteSize();
        }
    }

    /** Its size depends on the processor. Weft reads nothing from there on, and allocates no structure that has one. */
    private static boolean isMutex(MemoryLayout member) {
        return member.name().equals(Optional.of("mutex"));
    }

    private String complaints(List<String> claims) throws IOException, InterruptedException {
        List<String> source = new ArrayList<>(List.of("#include <stddef.h>", "#include <rdma/rdma_cma.h>"));
        claims.stream()
                .filter(claim -> !claim.contains("struct __pthread"))
                .forEach(claim -> source.add("_Static_assert(" + claim + ", \"" + claim + "\");"));
        Path file = Files.write(directory.resolve("claims.c"), source);
        Process compiler = new ProcessBuilder("cc", "-fsyntax-only", "-w", file.toString())
                .redirectErrorStream(true)
                .start();
        String output = compiler.inputReader().readAllAsString();
        return compiler.waitFor() == 0 ? "" : "cc failed: " + output;
    }
}
