package weft.bench.peer;

import io.aeron.driver.ThreadingMode;
import java.io.IOException;
import java.net.StandardProtocolFamily;

/** What {@link PeerPerf} can measure. */
public enum Peer {
    AERON_SHARED,
    AERON_INVOKED,
    UNIX_SOCKETS,
    LOOPBACK_TCP,
    SSL_SOCKET,
    WEFT_CONNECTION,
    WEFT_INLINE,
    WEFT_PIPELINED,
    WEFT_THREADED,
    WEFT_FILE,
    GRPC_INLINE,
    GRPC_PIPELINED,
    GRPC_THREADED,
    GRPC_FILE,
    TWO_COPIES,
    ONE_COPY_WRITE,
    ONE_COPY_READ;

    PeerTraffic open(Side side) throws IOException {
        return switch (this) {
            case AERON_SHARED -> new AeronTraffic(side, ThreadingMode.SHARED);
            case AERON_INVOKED -> new AeronTraffic(side, ThreadingMode.INVOKER);
            case UNIX_SOCKETS -> new SocketTraffic(side, StandardProtocolFamily.UNIX);
            case LOOPBACK_TCP -> new SocketTraffic(side, StandardProtocolFamily.INET);
            case SSL_SOCKET -> new SslSocketTraffic(side);
            case WEFT_CONNECTION -> new ConnectionTraffic(side);
            case WEFT_INLINE -> new WeftCalls(side, CallTraffic.Pattern.INLINE);
            case WEFT_PIPELINED -> new WeftCalls(side, CallTraffic.Pattern.PIPELINED);
            case WEFT_THREADED -> new WeftCalls(side, CallTraffic.Pattern.THREADED);
            case WEFT_FILE -> new WeftCalls(side, CallTraffic.Pattern.FILE);
            case GRPC_INLINE -> new GrpcCalls(side, CallTraffic.Pattern.INLINE);
            case GRPC_PIPELINED -> new GrpcCalls(side, CallTraffic.Pattern.PIPELINED);
            case GRPC_THREADED -> new GrpcCalls(side, CallTraffic.Pattern.THREADED);
            case GRPC_FILE -> new GrpcCalls(side, CallTraffic.Pattern.FILE);
            case TWO_COPIES -> new TwoCopies(side);
            case ONE_COPY_WRITE -> new OneCopy(side, true);
            case ONE_COPY_READ -> new OneCopy(side, false);
        };
    }
}
