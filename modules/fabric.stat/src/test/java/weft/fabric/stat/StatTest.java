package weft.fabric.stat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import weft.linux.Linux;

@EnabledOnOs(value = OS.LINUX, disabledReason = "abstract Unix sockets are Linux's")
class StatTest {
    private static Set<String> ownSockets() throws IOException {
        return StatClient.find().getOrDefault(ProcessHandle.current().pid(), Set.of());
    }

    private static Map<String, List<Map<String, ?>>> read() throws IOException {
        for (int tries = 0; ownSockets().isEmpty() && tries < 2000; tries++) {
            LockSupport.parkNanos(10_000_000);
        }
        assertThat(ownSockets()).hasSize(1);
        LockSupport.parkNanos(10_000_000);
        return StatClient.read(ownSockets());
    }

    @Test
    void offersTablesUntilTheLastIsWithdrawn() throws IOException {
        Map<String, ?> row = Map.of("text", "h\u00e9\n", "number", 7L, "inner", Map.of("a", "b"));
        List<Map<String, ?>> many = Collections.nCopies(20_000, row);
        Runnable first = Stat.publish("things", () -> List.of(Map.of("first", 1)));
        Runnable second = Stat.publish("things", () -> many);
        try {
            assertThat(read().get("things"))
                    .hasSize(20_001)
                    .startsWith(Map.of("first", 1L))
                    .endsWith(row);
            first.run();
            assertThat(read()).isEqualTo(Map.of("things", many));
        } finally {
            first.run();
            second.run();
        }
        assertThat(ownSockets()).isEmpty();
        assertThat(Thread.getAllStackTraces().keySet())
                .extracting(Thread::getName)
                .doesNotContain("weft-stat");
    }

    @Test
    void tellsAnotherUserNothing() throws IOException {
        StatServer server = StatServer.start(() -> Map.of("secrets", List.of()), user -> user == Linux.userId() + 1);
        try {
            assertThat(read()).isNull();
        } finally {
            server.stop();
        }
    }

    @Test
    void lockedMemoryIncludesWhatAnAdapterHasPinned() {
        assertThat(ProcessCounters.lockedBytes(List.of("VmLck:\t  4 kB", "VmPin:\t 2048 kB", "VmHWM:\t 9 kB")))
                .isEqualTo(2052 * 1024);
    }

    @Test
    void anAnswerCutShortIsAnError() throws IOException {
        byte[] whole = Tables.encode(Map.of("things", List.of(Map.of("a", Map.of("b", 1)))));
        for (int length = 0; length < whole.length; length++) {
            byte[] part = Arrays.copyOf(whole, length);
            assertThatThrownBy(() -> Tables.decode(part, new HashMap<>())).hasMessageContaining("cut short");
        }
    }
}
