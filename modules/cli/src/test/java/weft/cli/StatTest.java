package weft.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.Listener;
import weft.fabric.Server;
import weft.fabric.Weft;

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
                        .containsPattern("scm +connections_made +1");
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
    void saysWhyItCannot() throws Exception {
        try (Run missing = Run.weft("stat", Integer.MAX_VALUE)) {
            missing.assertFails(1, "there is no process");
        }
    }
}
