package weft.conformance.rig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.conformance.internal.ProviderUnderTest;
import weft.conformance.internal.Testbed;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.Reason;
import weft.fabric.spi.FabricProvider;

/** Two fabrics, driven from the test's thread. They are opened when first used, so that a skip costs nothing. */
public final class FabricRig implements AutoCloseable {
    private static final int EAGER_POLLS = 20;
    private static final long LONGEST_PAUSE_NANOS = 1_000_000;

    public final ProviderUnderTest fixture;
    public final FabricProvider provider;
    public final Testbed testbed;
    public final EndpointKind kind;
    public final EndpointOptions options;

    private final List<AutoCloseable> owned = new ArrayList<>();
    private final List<Node> nodes = new ArrayList<>();
    private @Nullable Node client;
    private @Nullable Node server;

    /** Two connected endpoints. */
    public record Link(Peer near, Peer far) {
        public Link reversed() {
            return new Link(far, near);
        }

        public void tellBothWays(int length) throws IOException {
            near.tell(far, length);
            far.tell(near, length);
        }

        /** Closes the near end first. */
        public void closeAndWait() throws FabricException {
            near.endpoint.closeAndWait();
            far.endpoint.closeAndWait();
        }
    }

    /** A condition that may throw. */
    public interface Condition {
        boolean holds() throws IOException;
    }

    public FabricRig(ProviderUnderTest fixture, Testbed testbed, EndpointKind kind) {
        this.fixture = fixture;
        this.provider = fixture.provider();
        this.testbed = testbed;
        this.kind = kind;
        this.options = EndpointOptions.of(kind).withTimeout(Duration.ofNanos(testbed.patienceNanos()));
    }

    public Node client() throws IOException {
        if (client == null) {
            client = open(testbed.client(), Map.of());
        }
        return client;
    }

    public Node server() throws IOException {
        if (server == null) {
            server = open(testbed.server(), Map.of());
        }
        return server;
    }

    public Node open(Testbed.Place place, Map<String, String> settings) throws IOException {
        Fabric fabric = fixture.open(place, settings, owned);
        return watch(new Node(this, fabric, place, Node.CAPACITY));
    }

    Node watch(Node node) {
        nodes.add(node);
        return node;
    }

    public Link connect() throws IOException {
        return connect(options);
    }

    public Link connect(EndpointOptions both) throws IOException {
        return connect(client(), server(), both);
    }

    public Link connect(Listener listener) throws IOException {
        return connect(client(), server(), listener, options);
    }

    public Link connectFrom(Node from) throws IOException {
        return connect(from, server(), options);
    }

    public Link connect(Node from, Node to, EndpointOptions both) throws IOException {
        try (Listener listener = to.listen(both)) {
            return connect(from, to, listener, both);
        }
    }

    public Link connect(Node from, Node to, Listener listener, EndpointOptions nearOptions) throws IOException {
        Peer near = from.connect(listener.address(), nearOptions);
        Peer far = to.accept(listener);
        near.endpoint.awaitConnected();
        far.endpoint.awaitConnected();
        return new Link(near, far);
    }

    public void await(String what, Condition condition) throws IOException {
        if (!run(testbed.patienceNanos(), condition)) {
            throw new AssertionError("timed out waiting for " + what);
        }
    }

    /** Waits long enough for an unwanted event to show. */
    public void settle() throws IOException {
        run(testbed.moment().toNanos(), () -> false);
    }

    public boolean run(long nanos, Condition condition) throws IOException {
        long start = testbed.nanoTime();
        long lastMove = start;
        for (int idle = 0; !condition.holds(); idle++) {
            long now = testbed.nanoTime();
            if (now - start > nanos) {
                return false;
            }
            if (pollAll() > 0) {
                idle = 0;
                lastMove = now;
            } else if (idle >= EAGER_POLLS || testbed.simulation() != null) {
                testbed.sleep(Math.clamp((now - lastMove) / 4, 5000, LONGEST_PAUSE_NANOS));
            }
        }
        return true;
    }

    private int pollAll() {
        int count = 0;
        for (Node node : nodes) {
            count += node.poll();
        }
        return count;
    }

    /** Runs an action that must return well before any time-out of a provider or device could have ended it. */
    public void promptly(String what, Step action) throws IOException {
        long start = testbed.nanoTime();
        action.run();
        long limit = testbed.simulation() == null
                ? testbed.patienceNanos() / 3
                : Duration.ofSeconds(2).toNanos();
        assertThat(Duration.ofNanos(testbed.nanoTime() - start)).as(what).isLessThan(Duration.ofNanos(limit));
    }

    public interface Step {
        void run() throws IOException;
    }

    public static void expectFailure(Step step, Reason... reasons) {
        assertThatThrownBy(step::run).isInstanceOfSatisfying(FabricException.class, e -> checkFailure(e, reasons));
    }

    public static void checkFailure(@Nullable FabricException failure, Reason... reasons) {
        assertThat(failure).as("the failure").isNotNull();
        assertThat(Objects.requireNonNull(failure).reason())
                .as("the reason of %s", failure)
                .isIn((Object[]) reasons);
        assertThat(failure.getMessage()).isNotBlank().hasLineCount(1);
    }

    /** Closes the fabrics, and checks that this completed every operation. */
    @Override
    public void close() {
        try (testbed) {
            nodes.forEach(Node::abortAll);
            Testbed.closeAll(owned);
            while (pollAll() > 0) {}
            nodes.forEach(Node::checkNothingPending);
        }
    }
}
