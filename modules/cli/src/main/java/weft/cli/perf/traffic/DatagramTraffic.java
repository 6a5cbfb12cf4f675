package weft.cli.perf.traffic;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.cli.peer.CommandLink;
import weft.fabric.Completions;
import weft.fabric.DatagramEndpoint;
import weft.fabric.DatagramEndpoint.Peer;
import weft.tool.text.UsageException;

/**
 * Datagrams. The receiver acknowledges each half window, or a flood would measure how fast datagrams are dropped. A
 * loss ends the round, and only delivered datagrams count.
 */
final class DatagramTraffic extends PostedTraffic {
    private static final int WINDOW = 32;
    private static final int HALF_WINDOW = WINDOW / 2;
    private static final int RECEIVES = 2 * WINDOW;
    private static final long LOST_NANOS = 200_000_000;

    private final CommandLink control;
    private final boolean initiates;
    private final boolean hearsAcknowledgements;
    private final DatagramEndpoint endpoint;
    private final MemorySegment inbox;
    private final long stride;
    private @Nullable Peer peer;

    DatagramTraffic(TrafficResources resources) throws IOException {
        super(resources, WINDOW, RECEIVES);
        control = resources.dialogue.link();
        initiates = resources.initiates;
        hearsAcknowledgements = initiates && resources.plan.test() != PerfPlan.Test.LATENCY;
        endpoint = resources.bind(queue);
        if (size > endpoint.maxSize()) {
            throw new UsageException("a datagram holds at most " + endpoint.maxSize() + " bytes here; lower --size");
        }
        stride = resources.plan.verify() ? size : 0;
        inbox = resources.allocate(size + stride * RECEIVES).segment();
        for (int slot = 0; slot < RECEIVES; slot++) {
            postReceive(slot);
        }
        if (initiates) {
            peer = endpoint.resolve(resources.receiveAddress(), TrafficResources.SET_UP);
            peer.awaitResolved();
        } else {
            resources.announce(endpoint.localAddress());
        }
    }

    @Override
    public void send() throws IOException {
        send(size);
    }

    private void send(int length) throws IOException {
        if (peer == null) {
            throw new IOException("a datagram came from an unknown sender");
        }
        while (inFlight == window || !endpoint.send(peer, payload.bytes(), 0, length, 0)) {
            progress();
        }
        inFlight++;
    }

    /** The initiator declares a loss after a time-out. The responder waits for the initiator to end the round. */
    @Override
    public boolean receive() throws IOException {
        while (!claim()) {
            if (!progress(LOST_NANOS) && (initiates || control.isReadable())) {
                return false;
            }
        }
        return true;
    }

    @Override
    public void flood(long count) throws IOException {
        long acknowledged = 0;
        for (long sent = 0; sent < count; sent++) {
            if (sent - acknowledged == WINDOW) {
                if (!receive()) {
                    return;
                }
                acknowledged += HALF_WINDOW;
            }
            send();
        }
        while (count - acknowledged >= HALF_WINDOW && receive()) {
            acknowledged += HALF_WINDOW;
        }
    }

    @Override
    public long drain(long count) throws IOException {
        long done = 0;
        while (done < count && receive()) {
            if (++done % HALF_WINDOW == 0) {
                send(1);
            }
        }
        return done;
    }

    /** Drops late arrivals, which the next round would take for its own. */
    @Override
    public void prepare() throws IOException {
        while (claim() || progress(0)) {
            // Each is discarded.
        }
    }

    @Override
    boolean postReceive(int slot) {
        return endpoint.receive(inbox, slot * stride, size, slot);
    }

    @Override
    void onArrival(Completions batch, int index) throws IOException {
        if (peer == null) {
            peer = endpoint.peer(batch.source(index));
        }
        if (!hearsAcknowledgements) {
            payload.check(0, inbox, batch.context(index) * stride, batch.length(index));
        }
    }
}
