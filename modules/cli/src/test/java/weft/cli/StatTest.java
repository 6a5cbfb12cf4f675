package weft.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.Listener;
import weft.fabric.Server;
import weft.fabric.Weft;
import weft.linux.Linux;

@EnabledOnOs(value = OS.LINUX, disabledReason = "weft stat needs Linux")
class StatTest {
    private static final long PID = ProcessHandle.current().pid();

    @Test
    void listsTheFabricsOfARunningProcess() throws Exception {
        try (Server rsocket = Weft.listen("rsocket+tcp://127.0.0.1:0");
                Fabric scm = Fabric.builder().provider("scm").device("tcp").open()) {
            EndpointOptions options = EndpointOptions.of(EndpointKind.MESSAGE);
            Listener listener = scm.connections().listen(Address.parse("scm://127.0.0.1:0"), options);
            CompletionQueue queue = scm.createQueue(1);
            scm.connections().connect(listener.address(), queue, options);
            listener.await(Duration.ofSeconds(20)).accept(queue).awaitConnected();

            try (Run text = Run.weft("stat", PID);
                    Run json = Run.weft("stat", PID, "--json")) {
                assertThat(text.output())
                        .startsWith("process " + PID)
                        .containsPattern("rsocket +tcp +RC +stream +LISTEN +listening +127.0.0.1 +"
                                + rsocket.address().port())
                        .containsPattern("scm +connections_made +1 +tcp=1");
                assertThat(json.output())
                        .startsWith("{\"pid\":" + PID + ",\"connections\":[")
                        .contains(
                                "\"state\":\"CONNECTED\",\"direction\":\"outgoing\",\"address\":\"127.0.0.1\",\"port\":"
                                        + listener.address().port() + ",");
                text.assertSucceeds();
                json.assertSucceeds();
            }
        }
    }

    @Test
    void watchShowsTheRatesOfEachConnection() throws Exception {
        Address address = Address.parse("scm+shm://127.0.0.1:0");
        try (Fabric fabric = Fabric.open(address);
                Run watch = Run.weft("stat", PID, "--watch", "--interval=50ms", "--top=2")) {
            Endpoint[] ends = MonitoringTest.connect(fabric, address, fabric.createQueue(1), EndpointKind.STREAM);
            MemorySegment bytes = MemorySegment.ofArray(new byte[4096]);
            String busy = PID + " +" + ends[0].id() + " +scm\\+shm://127.0.0.1:\\d+ +[1-9][\\d.]* .?i?B +0 B .*";
            String line;
            do {
                ends[0].stream().write(bytes, 0, 4096);
                ends[1].stream().read(bytes, 0, 4096);
                line = watch.process.inputReader().readLine();
                assertThat(line).as("a line with the sender's rate").isNotNull();
            } while (!line.matches(busy));
            ends[0].abort();
            ends[1].abort();
        }
    }

    @Test
    void watchKeepsRowsFromWrappingOnATerminal() throws Exception {
        assumeTrue(Files.isExecutable(Path.of("/usr/bin/script")), "needs script");
        String onTerminal = "TERM=xterm exec script -qec \"$(printf \"'%s' \" \"$@\")\" /dev/null";
        try (Server _ = Weft.listen(Run.ANY_PORT);
                Run watch = Run.after(onTerminal, "stat", PID, "--watch", "--interval=1ms", "--count=1")) {
            assertThat(watch.output()).containsSubsequence("\u001b[?7l", "connections: ", "pending", "\u001b[?7h");
            watch.assertSucceeds();
        }
    }

    @Test
    void rootSeesAnotherUsersProcess() throws Exception {
        assumeTrue(Linux.userId() == 0 && Files.isExecutable(Path.of("/usr/bin/setpriv")), "needs root and setpriv");
        // The capability lets that user read the classes wherever they are. The socket sees only the user id.
        String asAnother =
                "set -- setpriv --reuid=4321 --inh-caps=+dac_read_search --ambient-caps=+dac_read_search \"$@\"";
        try (Run probe = Run.after(asAnother.replace("\"$@\"", "true"))) {
            assumeTrue(probe.process.waitFor() == 0, "this root may not change its user and keep a capability");
        }
        try (Run other = Run.after(asAnother, "cat", "--listen", Run.ANY_PORT)) {
            other.listeningAddress();
            try (Run stat = Run.weft("stat", other.process.pid())) {
                assertThat(stat.output()).contains("LISTEN");
                stat.assertSucceeds();
            }
        }
    }

    @Test
    void saysWhyItCannot() throws Exception {
        try (Run missing = Run.weft("stat", Integer.MAX_VALUE)) {
            missing.assertFails(1, "there is no process");
        }
    }
}
