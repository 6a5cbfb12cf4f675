package weft.conformance.device;

import java.io.IOException;
import java.util.function.BooleanSupplier;
import weft.conformance.internal.Testbed;
import weft.device.Feature;
import weft.device.Limits;
import weft.device.PathOptions;

/**
 * Two open devices, driven from the test's thread. The thread sleeps with both queues armed, so every wait also checks
 * that no wake-up is lost.
 */
public final class DeviceRig implements AutoCloseable {
    static final PathOptions PATH = new PathOptions(0, 4, 4, 7, PathOptions.FOR_EVER);
    static final byte[] NO_DATA = {};
    static final int DEPTH = 16;

    final Testbed testbed;
    final Side client;
    final Side server;
    final Limits limits;

    /** Two connected queue pairs. */
    record Link(TestPair near, TestPair far) {}

    public DeviceRig(Testbed testbed) throws IOException {
        this.testbed = testbed;
        client = new Side(this, testbed.client());
        server = new Side(this, testbed.server());
        limits = client.adapter.limits();
    }

    boolean offers(Feature feature) {
        return client.adapter.offers(feature);
    }

    Link connect() throws IOException {
        return connect(client.port(), server.port(), PATH);
    }

    /** Connects through connection identifiers. */
    Link connect(TestPair near, TestPair far, PathOptions options) throws IOException {
        TestListener listener = server.listen();
        near.request(listener.address(), NO_DATA, options);
        far.accept(listener.next(), NO_DATA, options);
        near.events.expect("established");
        far.events.expect("established");
        server.release(listener.bound);
        return new Link(near, far);
    }

    Link connectByAddress(PathOptions options) throws IOException {
        return connectByAddress(client.port(), server.port(), options);
    }

    Link connectByAddress(TestPair near, TestPair far, PathOptions options) throws IOException {
        near.create();
        far.create();
        near.pair().connect(far.pair().address(), options);
        far.pair().connect(near.pair().address(), options);
        return new Link(near, far);
    }

    void await(String what, BooleanSupplier condition) {
        if (!run(testbed.patienceNanos(), condition, client, server)) {
            throw new AssertionError("timed out waiting for " + what);
        }
    }

    /** Waits long enough for an unwanted event to show. */
    void settle() {
        run(testbed.moment().toNanos(), () -> false, client, server);
    }

    /** Polls only the given sides. There is no last check after the deadline, since that would hide a lost wake-up. */
    boolean run(long nanos, BooleanSupplier condition, Side... sides) {
        long deadline = client.host.nanoTime() + nanos;
        do {
            boolean armed = true;
            for (Side side : sides) {
                armed &= side.poll() == 0 && side.arm();
            }
            if (condition.getAsBoolean()) {
                return true;
            }
            if (armed) {
                client.host.park(deadline - client.host.nanoTime());
            }
        } while (deadline - client.host.nanoTime() > 0);
        return false;
    }

    /** Closes what tests have made, and keeps the devices. */
    void reset() {
        client.reset();
        server.reset();
    }

    @Override
    public void close() {
        try (testbed;
                server;
                client) {
            reset();
        }
    }
}
