package weft.provider.o2ib.connection;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import weft.provider.o2ib.wire.MessageType;
import weft.provider.o2ib.wire.O2ibMessage;

/**
 * Every transfer of a connection, whichever list it is in. Time-outs, aborts and reports walk this table instead of the
 * queues, so they cannot miss a queue.
 */
final class TransferTable {
    private static final int INDEX_BITS = 24;

    private final List<O2ibTransfer> all = new ArrayList<>();
    private final ArrayDeque<O2ibTransfer> unused = new ArrayDeque<>();
    private long begun;

    O2ibTransfer begin(MessageType type) {
        if (unused.isEmpty()) {
            all.add(new O2ibTransfer(all.size()));
            unused.add(all.getLast());
        }
        O2ibTransfer transfer = unused.removeLast();
        transfer.type = type;
        transfer.list = TransferList.ACTIVE;
        transfer.cookie = ++begun << INDEX_BITS | transfer.index;
        transfer.status = 0;
        transfer.fragmentsWritten = 0;
        transfer.bytesWritten = 0;
        transfer.timed = false;
        return transfer;
    }

    /** Returns the transfer that an answer's cookie names, and marks it as answered. */
    O2ibTransfer claim(long cookie, MessageType asked, MessageType answer) throws ProtocolException {
        int index = (int) (cookie & ((1 << INDEX_BITS) - 1));
        O2ibTransfer transfer = index < all.size() ? all.get(index) : null;
        if (transfer == null || transfer.cookie != cookie || !transfer.awaitsAnswer || transfer.type != asked) {
            throw O2ibMessage.violation("a " + answer + " whose cookie names no waiting " + asked);
        }
        transfer.awaitsAnswer = false;
        return transfer;
    }

    void finish(O2ibTransfer transfer, int status) {
        TransferListener listener = transfer.listener;
        transfer.list = null;
        transfer.awaitsAnswer = false;
        transfer.buffer(MemorySegment.NULL, 0, 0).listener = TransferListener.IGNORED;
        unused.add(transfer);
        listener.onDone(transfer.tag, status);
    }

    int count() {
        return all.size() - unused.size();
    }

    /**
     * Starts the clocks of the transfers that are new since the last call, and returns the longest wait.
     *
     * @param restart whether all of them count as new
     */
    long longestWait(long now, boolean restart) {
        long longest = 0;
        for (int i = 0; i < all.size(); i++) {
            O2ibTransfer transfer = all.get(i);
            if (restart || !transfer.timed) {
                transfer.timed = true;
                transfer.waitingSince = now;
            } else if (transfer.list != null) {
                longest = Math.max(longest, now - transfer.waitingSince);
            }
        }
        return longest;
    }

    /** Names each list that is not empty, as in {@code ordinary 2, active 1}. */
    String report() {
        StringJoiner report = new StringJoiner(", ");
        for (TransferList list : TransferList.values()) {
            long count = all.stream().filter(transfer -> transfer.list == list).count();
            if (count > 0) {
                report.add(list.label + " " + count);
            }
        }
        return report.toString();
    }

    void abortAll() {
        for (int i = 0; i < all.size(); i++) {
            if (all.get(i).list != null) {
                finish(all.get(i), TransferListener.ABORTED);
            }
        }
    }
}
