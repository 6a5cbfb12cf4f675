package weft.provider.scm;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.provider.scm.Scene.MESSAGE;
import static weft.provider.scm.Scene.bytes;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import weft.device.sim.Personality;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.Endpoint;
import weft.fabric.Fabric;
import weft.fabric.Listener;
import weft.fabric.SharedReceives;

class SharedReceivesTest {
    @ParameterizedTest
    @EnumSource(Personality.class)
    void noReceiveIsLostWithAConnectionThatHadTakenIt(Personality personality) throws IOException {
        for (int events = 0; events < 12; events++) {
            try (Scene scene = new Scene(events, personality)) {
                SharedReceives pool = scene.server.fabric().createSharedReceives(scene.server.queue(), 2);
                Listener listener = scene.listen(MESSAGE.withSharedReceives(pool));
                Scene.Pair doomed = scene.connect(listener);
                Scene.Pair survivor = scene.connect(listener);
                pool.receive(bytes(8), 0, 8, 1);
                pool.receive(bytes(8), 0, 8, 2);
                doomed.client().send(bytes(8), 0, 8, 0);
                for (int i = 0; i < events; i++) {
                    scene.simulation.step();
                }
                doomed.server().abort();
                survivor.client().send(bytes(8), 0, 8, 0);
                survivor.client().send(bytes(8), 0, 8, 0);
                scene.settle();

                assertThat(scene.server.completions()).containsExactlyInAnyOrder("1 RECEIVED", "2 RECEIVED");
                survivor.client().abort();
            }
        }
    }

    @Test
    void onePoolServesPeersOnDifferentDevices() throws IOException {
        try (Fabric server = Fabric.builder().provider("scm").open();
                Fabric client = Fabric.builder().provider("scm").open()) {
            CompletionQueue queue = server.createQueue(8);
            SharedReceives pool = server.createSharedReceives(queue, 4);
            for (int i = 0; i < 4; i++) {
                pool.receive(bytes(8), 0, 8, i);
            }
            Listener listener =
                    server.connections().listen(Address.parse("scm://127.0.0.1:0"), MESSAGE.withSharedReceives(pool));
            Completions batch = Completions.withCapacity(1);
            for (String device : listener.devices()) {
                client.connections()
                        .connect(listener.address().withDevice(device), client.createQueue(1), MESSAGE)
                        .send(bytes(8), 0, 8, 0);
                Endpoint accepted = listener.await(Duration.ofSeconds(20)).accept(queue);

                assertThat(queue.await(batch, TimeUnit.SECONDS.toNanos(20)))
                        .as(device)
                        .isOne();
                assertThat(batch.source(0)).isEqualTo(accepted.id());
            }
        }
    }
}
