package weft.bench.peer;

import io.grpc.CallOptions;
import io.grpc.Drainable;
import io.grpc.InsecureServerCredentials;
import io.grpc.KnownLength;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * gRPC-java on Netty and loopback TCP, with unary calls of plain bytes and no protobuf. Wherever Weft's handler is
 * inline, both ends use the direct executor. Its calls have no deadline, which spares it a timer for each.
 */
final class GrpcCalls extends CallTraffic {
    private static final ThreadLocal<byte[]> STAGING = ThreadLocal.withInitial(() -> new byte[64 << 10]);

    private final MethodDescriptor<MemorySegment, MemorySegment> method;
    private final MemorySegment request;
    private @Nullable ManagedChannel channel;
    private Runnable closer = () -> {};

    GrpcCalls(Side side, Pattern pattern) {
        super(side, pattern);
        request = MemorySegment.ofArray(new byte[pattern == Pattern.FILE ? 0 : side.size()]);
        method = MethodDescriptor.newBuilder(
                        new Bytes(null), new Bytes(pattern == Pattern.FILE ? new byte[side.size()] : null))
                .setType(MethodDescriptor.MethodType.UNARY)
                .setFullMethodName("bench/call")
                .build();
    }

    @Override
    int serve(Path file) throws IOException {
        MemorySegment value;
        try (FileChannel open = FileChannel.open(file)) {
            value = open.map(FileChannel.MapMode.READ_ONLY, 0, side.size(), Arena.ofAuto());
        }
        NettyServerBuilder builder = NettyServerBuilder.forAddress(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), InsecureServerCredentials.create())
                .addService(ServerServiceDefinition.builder("bench")
                        .addMethod(method, ServerCalls.asyncUnaryCall((payload, replies) -> {
                            replies.onNext(pattern == Pattern.FILE ? value : payload);
                            replies.onCompleted();
                        }))
                        .build());
        Server server = (pattern == Pattern.THREADED ? builder : builder.directExecutor())
                .build()
                .start();
        closer = server::shutdownNow;
        return server.getPort();
    }

    @Override
    void connect(int port) {
        NettyChannelBuilder builder = NettyChannelBuilder.forAddress(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
                .usePlaintext();
        channel = (pattern == Pattern.THREADED ? builder : builder.directExecutor()).build();
        closer = channel::shutdownNow;
    }

    @Override
    Caller newCaller() {
        return () -> (int)
                ClientCalls.blockingUnaryCall(Objects.requireNonNull(channel), method, CallOptions.DEFAULT, request)
                        .byteSize();
    }

    @Override
    CompletableFuture<?> chain(long count) {
        var done = new CompletableFuture<Long>();
        new StreamObserver<MemorySegment>() {
            private long left = count;

            @Override
            public void onNext(MemorySegment reply) {}

            @Override
            public void onError(Throwable failure) {
                done.completeExceptionally(failure);
            }

            @Override
            public void onCompleted() {
                if (left-- == 0) {
                    done.complete(0L);
                } else {
                    ClientCalls.asyncUnaryCall(
                            Objects.requireNonNull(channel).newCall(method, CallOptions.DEFAULT), request, this);
                }
            }
        }.onCompleted();
        return done;
    }

    @Override
    void closeLibrary() {
        closer.run();
    }

    /** Reads into the one caller's own buffer if it has one, so that a long reply allocates nothing. */
    private static final class Bytes implements MethodDescriptor.Marshaller<MemorySegment> {
        private final byte @Nullable [] buffer;

        Bytes(byte @Nullable [] buffer) {
            this.buffer = buffer;
        }

        @Override
        public InputStream stream(MemorySegment value) {
            return new Source(value.asByteBuffer());
        }

        @Override
        public MemorySegment parse(InputStream stream) {
            try {
                byte[] bytes = buffer != null ? buffer : new byte[stream.available()];
                return MemorySegment.ofArray(bytes).asSlice(0, stream.readNBytes(bytes, 0, bytes.length));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** A payload in the form that gRPC frames with the fewest copies. */
    private static final class Source extends InputStream implements KnownLength, Drainable {
        private final ByteBuffer bytes;

        Source(ByteBuffer bytes) {
            this.bytes = bytes;
        }

        @Override
        public int available() {
            return bytes.remaining();
        }

        @Override
        public int read() {
            return bytes.hasRemaining() ? bytes.get() & 0xff : -1;
        }

        @Override
        public int read(byte[] target, int offset, int length) {
            int count = Math.min(length, bytes.remaining());
            bytes.get(target, offset, count);
            return count == 0 && length > 0 ? -1 : count;
        }

        @Override
        public int drainTo(OutputStream target) throws IOException {
            int total = bytes.remaining();
            byte[] staging = STAGING.get();
            for (int count; (count = read(staging, 0, staging.length)) > 0; ) {
                target.write(staging, 0, count);
            }
            return total;
        }
    }
}
