package weft.provider.rsocket;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Map;
import weft.fabric.FabricException;

/** An established connection's flow control: what is written and read, and the messages that this calls for. */
final class Channel {
    // Large writes go in pieces, so that the reader copies one while the writer copies the next.
    private static final int PIECE = 64 * 1024;

    final Ending ending = new Ending();
    final OversizeNotice oversize = new OversizeNotice();
    final Mappings mappings;
    private final Resources resources;
    private final ConnectionData peer;
    private final ReceiveRing ring;
    private final SendQueue queue;
    private final SendWindow window;
    private final ByteBuffer grant;
    private final MemorySegment grantBytes;
    private int peerSlot = 1;
    private long written;
    // Set when anything but an update may be due, so that the data path tests one flag.
    private boolean chores;

    Channel(Resources resources, ConnectionData peer) {
        this.resources = resources;
        this.peer = peer;
        this.ring = resources.ring;
        this.queue = resources.sendQueue;
        this.window = new SendWindow(peer, resources.tables);
        this.mappings = new Mappings(peer, resources.tables, resources.sizes.iomap());
        this.grant = ByteBuffer.allocate(Span.BYTES).order(peer.order());
        this.grantBytes = MemorySegment.ofArray(grant.array());
    }

    void onMessage(int message) throws ProtocolException {
        resources.onReceiveUsed();
        if (Messages.operation(message) != Messages.DATA) {
            onOtherMessage(Messages.operation(message), Messages.value(message));
        } else if (!ending.isInputEnded()) { // librdmacm lets a program write after its own shutdown.
            ring.onData(message);
        }
    }

    private void onOtherMessage(int operation, int value) throws ProtocolException {
        chores = true;
        switch (operation) {
            case Messages.SGL -> window.onUpdate(value);
            case Messages.IOMAP -> {
                mappings.onOffered(value);
                ring.onMapping();
            }
            case Messages.CONTROL -> {
                if (value == Messages.DISCONNECT) {
                    ending.onDisconnect();
                } else if (value == Messages.SHUTDOWN) {
                    ending.onShutdown();
                }
            }
            default -> throw new ProtocolException("the peer sent the reserved operation " + operation);
        }
    }

    boolean writable() {
        return window.room() > 0 && queue.hasDataRoom() && !mappings.hasUnsent();
    }

    int write(MemorySegment source, long offset, int length) {
        int done = 0;
        while (done < length && writable()) {
            if (done > 0) {
                queue.flush();
            }
            int piece = Math.min(Math.min(length - done, window.room()), PIECE);
            int count = queue.postData(source, offset + done, piece, window.address(), window.key());
            window.spend(count);
            done += count;
        }
        written += done;
        return done;
    }

    int writeMapped(MemorySegment source, long offset, int length, long mappedOffset) throws FabricException {
        Mappings.Mapping target = mappings.find(mappedOffset);
        int total = Math.min(length, target.roomAt(mappedOffset));
        long address = target.memory().address() + mappedOffset - target.offset();
        int done = 0;
        while (done < total && queue.hasDataRoom()) {
            int piece = Math.min(total - done, PIECE);
            done += queue.postMapped(
                    source,
                    offset + done,
                    piece,
                    address + done,
                    target.memory().key());
        }
        return done;
    }

    /** Call after changing the ending, the notice or the mappings. */
    void markChores() {
        chores = true;
    }

    /** Posts whatever is due and has a slot, and hands all posts to the device. */
    void flush() {
        if (chores) {
            doChores();
        }
        if (ring.isUpdateDue()) {
            sendUpdates();
        }
        queue.flush();
    }

    private void doChores() {
        resources.postReceives(); // Messages without a credit have used spare ones.
        while (oversize.isDue() && queue.controlSlots() > 0) {
            queue.postControl(SendQueue.Purpose.UPDATE, Messages.of(Messages.CONTROL, oversize.takeDue()));
        }
        if (ending.isMessageDue() && queue.controlSlots() > 0) {
            SendQueue.Purpose purpose = ending.takeDue();
            int value = purpose == SendQueue.Purpose.SHUTDOWN ? Messages.SHUTDOWN : Messages.DISCONNECT;
            queue.postControl(purpose, Messages.of(Messages.CONTROL, value));
        }
        if (ending.mayWrite()) {
            mappings.send(queue, window);
        }
        chores = oversize.isDue() || ending.isMessageDue() || (ending.mayWrite() && mappings.hasUnsent());
    }

    private void sendUpdates() {
        while (ring.isUpdateDue() && queue.hasUpdateRoom() && ending.wantsUpdates()) {
            resources.postReceives(); // Before the credits that let the peer use them.
            int message = Messages.of(Messages.SGL, ring.announce());
            if (ring.isGrantDue()) {
                resources.grant(grant);
                Span table = peer.table();
                queue.postGrant(grantBytes, table.address() + (long) peerSlot * Span.BYTES, table.key(), message);
                peerSlot = (peerSlot + 1) % table.length();
            } else {
                queue.postControl(SendQueue.Purpose.UPDATE, message);
            }
        }
    }

    void sendKeepalive() {
        if (queue.controlSlots() > 0) {
            queue.postKeepalive();
        }
    }

    void describe(Map<String, String> details) {
        details.put("bytes_sent", Long.toString(written));
        details.put("bytes_received", Long.toString(ring.received()));
        details.put("unread", Integer.toString(ring.available()));
        details.put("credits", Integer.toString(window.credits()));
        details.put("control_slots", Integer.toString(queue.controlSlots()));
    }
}
