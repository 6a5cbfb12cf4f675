package weft.provider.rsocket.stream;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Map;
import weft.device.Feature;
import weft.fabric.FabricException;
import weft.provider.rsocket.stream.RsocketSendQueue.Purpose;
import weft.provider.rsocket.wire.ConnectionData;
import weft.provider.rsocket.wire.OversizeNotice;
import weft.provider.rsocket.wire.RemoteSpan;
import weft.provider.rsocket.wire.RsocketMessages;

/**
 * An established connection's byte stream: it turns writes into work requests within the peer's credits, takes the
 * peer's messages, and posts the control messages that are due.
 */
public final class RsocketStream {
    // Large writes go in pieces, so that the reader copies one while the writer copies the next.
    private static final int PIECE = 64 * 1024;

    public final StreamShutdown shutdown;
    public final OversizeNotice oversize = new OversizeNotice();
    public final IoMappings mappings;
    private final StreamResources resources;
    private final ReceiveRing ring;
    private final RsocketSendQueue queue;
    private final SendWindow window;
    private final int credits;
    private final RemoteSpan peerTable;
    private final ByteBuffer grant;
    private final MemorySegment grantBytes;
    private int peerSlot = 1;
    private int updateAt;
    private long written;
    // Set when a control message or a mapping may be due, so that the data path tests one flag.
    private boolean controlDue;

    public RsocketStream(StreamResources resources, ConnectionData peer) {
        this.resources = resources;
        this.shutdown = new StreamShutdown(resources.adapter.offers(Feature.ACKNOWLEDGED_SENDS));
        this.ring = resources.ring;
        this.queue = resources.sendQueue;
        this.window = new SendWindow(peer, resources.tables);
        this.mappings = new IoMappings(peer, resources.tables, resources.sizes.iomap());
        this.credits = resources.sizes.credits();
        this.peerTable = peer.table();
        this.grant = ByteBuffer.allocate(RemoteSpan.BYTES).order(peer.order());
        this.grantBytes = MemorySegment.ofArray(grant.array());
        this.updateAt = credits / 2;
    }

    public void onMessage(int message) throws ProtocolException {
        resources.onReceiveUsed();
        if (RsocketMessages.operation(message) != RsocketMessages.DATA) {
            onOtherMessage(RsocketMessages.operation(message), RsocketMessages.value(message));
        } else if (!shutdown.isInputEnded()) { // librdmacm lets a program write after its own shutdown.
            ring.onData(message);
        }
    }

    private void onOtherMessage(int operation, int value) throws ProtocolException {
        controlDue = true;
        switch (operation) {
            case RsocketMessages.SGL -> window.onUpdate(value);
            case RsocketMessages.IOMAP -> {
                mappings.onOffered(value);
                ring.onMapping();
            }
            case RsocketMessages.CONTROL -> {
                if (value == RsocketMessages.DISCONNECT) {
                    shutdown.onDisconnect();
                } else if (value == RsocketMessages.SHUTDOWN) {
                    shutdown.onShutdown();
                }
            }
            default -> throw new ProtocolException("the peer sent the reserved operation " + operation);
        }
    }

    public boolean writable() {
        return window.room() > 0 && queue.hasDataRoom() && !mappings.hasUnsent();
    }

    public int write(MemorySegment source, long offset, int length) {
        int done = 0;
        while (done < length && writable()) {
            if (done > 0) {
                queue.flush();
            }
            int piece = Math.min(Math.min(length - done, window.room()), PIECE);
            int count = queue.postData(source, offset + done, piece, window.address(), window.key(), true);
            window.spend(count);
            done += count;
        }
        written += done;
        return done;
    }

    public int writeMapped(MemorySegment source, long offset, int length, long mappedOffset) throws FabricException {
        IoMappings.Mapping target = mappings.find(mappedOffset);
        int total = Math.min(length, target.roomAt(mappedOffset));
        long address = target.memory().address() + mappedOffset - target.offset();
        int done = 0;
        while (done < total && queue.hasDataRoom()) {
            int piece = Math.min(total - done, PIECE);
            done += queue.postData(
                    source,
                    offset + done,
                    piece,
                    address + done,
                    target.memory().key(),
                    false);
        }
        return done;
    }

    /** Must follow any change to the shutdown state, the oversize notice or the mappings. */
    public void markControlDue() {
        controlDue = true;
    }

    /** Posts whatever is due and has a slot, and hands all posts to the device. */
    public void flush() {
        if (controlDue) {
            postControlMessages();
        }
        while (isUpdateDue() && queue.hasUpdateRoom() && shutdown.wantsUpdates()) {
            postUpdate();
        }
        queue.flush();
    }

    /** Credits return when the program has read half of the ring, or has freed half of the sequence credits. */
    private boolean isUpdateDue() {
        return ring.isGrantDue() || ring.consumed() - updateAt >= 0;
    }

    private void postUpdate() {
        resources.postReceives(); // The receives must precede the credits that let the peer use them.
        updateAt = ring.consumed() + credits / 2;
        int message =
                RsocketMessages.of(RsocketMessages.SGL, (ring.consumed() + credits) & RsocketMessages.SEQUENCE_MASK);
        if (ring.isGrantDue()) {
            resources.grant(grant);
            long slot = peerTable.address() + (long) peerSlot * RemoteSpan.BYTES;
            queue.postGrant(grantBytes, slot, peerTable.key(), message);
            peerSlot = (peerSlot + 1) % peerTable.length();
        } else {
            queue.postControl(Purpose.UPDATE, message);
        }
    }

    private void postControlMessages() {
        resources.postReceives(); // Control messages need no credit, and so have used spare receives.
        while (oversize.isDue() && queue.controlSlots() > 0) {
            queue.postControl(Purpose.UPDATE, RsocketMessages.of(RsocketMessages.CONTROL, oversize.takeDue()));
        }
        if (shutdown.isMessageDue() && queue.controlSlots() > 0) {
            Purpose purpose = shutdown.takeDue();
            int value = purpose == Purpose.SHUTDOWN ? RsocketMessages.SHUTDOWN : RsocketMessages.DISCONNECT;
            queue.postControl(purpose, RsocketMessages.of(RsocketMessages.CONTROL, value));
        }
        if (shutdown.mayWrite()) {
            mappings.send(queue, window);
        }
        controlDue = oversize.isDue() || shutdown.isMessageDue() || (shutdown.mayWrite() && mappings.hasUnsent());
    }

    public void sendKeepalive() {
        if (queue.controlSlots() > 0) {
            queue.postKeepalive();
        }
    }

    public void describe(Map<String, String> details) {
        details.put("bytes_sent", Long.toString(written));
        details.put("bytes_received", Long.toString(ring.received()));
        details.put("unread", Integer.toString(ring.available()));
        details.put("credits", Integer.toString(window.credits()));
        details.put("control_slots", Integer.toString(queue.controlSlots()));
    }
}
