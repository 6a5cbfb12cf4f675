package weft.device.shm;

import java.util.List;
import weft.device.PathOptions;
import weft.device.Status;
import weft.linux.Copies;

/** All that a reliable pair has once it shares a channel with its peer. Not thread-safe. */
final class Session {
    final Link link;
    final Channel channel;
    final Grants grants;
    final Requester requester;
    final Responder responder;
    private final ShmReliablePair pair;
    private final Windows windows;

    /** Responses have a lane of their own, so that two sides that read from each other cannot block each other. */
    private final RingReader responses;

    Session(ShmReliablePair pair, Link link, Channel channel, PathOptions options) {
        this.pair = pair;
        this.link = link;
        this.channel = channel;
        grants = new Grants(channel, link);
        windows = new Windows(channel);
        requester = new Requester(channel, windows, options.notReadyRetries());
        responder = new Responder(pair, channel, grants);
        responses = new RingReader(channel.responsesIn());
    }

    boolean hasResponse(Work work) {
        return work.fetches() && work.progress > 0 && responses.hasEntry();
    }

    /** Takes one piece of the answer to an issued read or atomic, if it has come. */
    boolean takeResponse(Work work) {
        if (!hasResponse(work)) {
            return false;
        }
        int piece = Entry.piece(responses.word(Entry.SHAPE));
        if (piece == 0 || piece > Math.min(work.progress, Entry.LONGEST_PIECE)) {
            pair.lose(Status.PROTOCOL, "a response in shared memory has an impossible length");
            return true;
        }
        try {
            long to = work.offset + work.length - work.progress;
            Copies.copy(Mapped.ALL, responses.payload(piece), work.segment, to, piece);
        } catch (RuntimeException _) {
            pair.failSend(Status.LOCAL_PROTECTION); // Freed, confined, read-only or out of bounds.
            return true;
        }
        work.progress -= piece;
        responses.consume(Entry.CONFIRM, piece);
        responses.report();
        pair.wakePeer(Channel.WAITING);
        return true;
    }

    void updateWindows() {
        List<Window> arrivals = link.takeWindows();
        if (arrivals != null) {
            windows.update(arrivals);
        }
    }

    void release() {
        grants.close();
        link.refuseWindows();
        windows.unmap();
        channel.unmap();
    }
}
