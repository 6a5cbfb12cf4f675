package weft.bench.peer;

import java.io.Closeable;
import java.io.IOException;
import weft.tool.measure.Traffic;

/** One end of a peer. The initiator's is made first, then the responder's, and then both {@link #connect}. */
abstract class PeerTraffic extends Traffic implements Closeable {
    void connect() throws IOException {}
}
