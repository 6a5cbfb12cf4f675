package weft.provider.scm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.provider.scm.Scene.DATAGRAM;
import static weft.provider.scm.Scene.MESSAGE;
import static weft.provider.scm.Scene.SCRIPTED;
import static weft.provider.scm.Scene.SECOND;
import static weft.provider.scm.Scene.SERVER;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import weft.fabric.ConnectionRequest;
import weft.fabric.Endpoint;
import weft.fabric.Listener;

class ListingTest {
    private static List<String> lines(Scene.Side side) {
        return side.list().stream()
                .map(it -> it.kind() + " " + it.details().getOrDefault("type", "-") + " " + it.state() + " "
                        + it.direction() + " " + Objects.requireNonNullElse(it.remote(), it.local()))
                .toList();
    }

    @Test
    void showsTypeStateDirectionAddressAndPort() throws IOException {
        try (Scene scene = new Scene()) {
            Listener listener = scene.listen(MESSAGE);
            int port = scene.connect(listener).client().localAddress().port();
            scene.silentListener(258);
            scene.client.connect(SCRIPTED.withPort(258), MESSAGE);
            scene.server.bind(7001, DATAGRAM);
            scene.client.bind(7002, DATAGRAM).resolve(SERVER.withPort(7001), SECOND);
            scene.settle();

            assertThat(lines(scene.client))
                    .containsExactly(
                            "MESSAGE RC CONNECTED OUTGOING scm+sim://10.0.0.1:7000",
                            "MESSAGE RC REP_PENDING OUTGOING scm://10.0.0.3:258",
                            "DATAGRAM UD LISTEN LISTENING scm+sim://10.0.0.2:7002",
                            "DATAGRAM UD RELEASED OUTGOING scm+sim://10.0.0.1:7001");
            assertThat(lines(scene.server))
                    .containsExactly(
                            "MESSAGE - LISTEN LISTENING scm+sim://10.0.0.1:7000",
                            "MESSAGE RC CONNECTED INCOMING scm+sim://10.0.0.2:" + port,
                            "DATAGRAM UD LISTEN LISTENING scm+sim://10.0.0.1:7001",
                            "DATAGRAM UD RELEASED INCOMING scm+sim://10.0.0.2:7002");
        }
    }

    @Test
    void aConnectThatTimesOutLeavesNothingBehind() throws IOException {
        try (Scene scene = new Scene()) {
            Listener listener = scene.listen(MESSAGE);
            Endpoint endpoint = scene.client.connect(SERVER, MESSAGE.withTimeout(SECOND));
            ConnectionRequest request = listener.await(SECOND);
            assertThatThrownBy(endpoint::awaitConnected).hasMessageContaining("1000 ms");
            scene.settle();
            assertThat(scene.client.tap().openSockets() + scene.server.tap().openSockets())
                    .isZero();

            for (int i = 0; i < 2; i++) {
                request.reject(new byte[0]);
                endpoint.close();
            }
            assertThat(scene.client.list()).isEmpty();
            assertThat(scene.server.states()).containsExactly("LISTEN");
        }
    }
}
