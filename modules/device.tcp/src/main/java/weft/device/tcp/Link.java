package weft.device.tcp;

import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** A queue pair's established connection: the socket, the stream on it, and its deadlines. */
final class Link {
    private final TcpReliablePair pair;
    private final SocketChannel channel;
    private final Stream stream;
    private final Watchdog watchdog;

    Link(TcpReliablePair pair, Handshake.Result result, Arrivals arrivals, int notReadyRetries) {
        this.pair = pair;
        channel = result.channel();
        Inbox inbox = new Inbox(channel, pair.device.buffers(), result.crc());
        Outbox outbox = new Outbox(channel, pair.device.buffers(), result.crc());
        if (result.firstByte() >= 0) {
            inbox.push((byte) result.firstByte());
        }
        outbox.note(Wire.NOTE_HELLO, notReadyRetries); // Also RFC 6581's "ready to receive".
        stream = new Stream(inbox, outbox, pair.domain, pair.sends, arrivals, result.readWindow());
        watchdog = new Watchdog(pair, stream, result.loop(), pair.device.timeout());
    }

    Stream stream() {
        return stream;
    }

    /** Arranges for the pair to be polled when it can next do something. Called after every turn of the stream. */
    void review() {
        FrameReader reader = stream.reader();
        boolean urgent = stream.hasUrgentOutput();
        pair.membership.want((reader.listening() ? SelectionKey.OP_READ : 0) | (urgent ? SelectionKey.OP_WRITE : 0));
        if (reader.paused() || (!urgent && stream.hasOutput()) || (reader.stalled() && pair.receives.available() > 0)) {
            pair.membership.markDue();
        } else if (reader.stalled()) {
            pair.receives.await(pair);
        }
        watchdog.observe();
    }

    void close(@Nullable Termination termination, boolean linger, Runnable onEnd) {
        watchdog.stop();
        pair.device.linger(channel, stream.close(termination), linger, onEnd);
    }
}
