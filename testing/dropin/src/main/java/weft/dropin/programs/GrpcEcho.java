package weft.dropin.programs;

import io.grpc.CallOptions;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;

/** gRPC on its default transport, with many calls at once on one connection. */
public final class GrpcEcho {
    private static final MethodDescriptor<byte[], byte[]> ECHO = MethodDescriptor.newBuilder(new Bytes(), new Bytes())
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName("Echo/Echo")
            .build();

    private GrpcEcho() {}

    private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
        @Override
        public InputStream stream(byte[] value) {
            return new ByteArrayInputStream(value);
        }

        @Override
        public byte[] parse(InputStream stream) {
            try {
                return stream.readAllBytes();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            var service = ServerServiceDefinition.builder("Echo")
                    .addMethod(ECHO, ServerCalls.asyncUnaryCall((request, answer) -> {
                        answer.onNext(request);
                        answer.onCompleted();
                    }))
                    .build();
            Programs.serve(NettyServerBuilder.forAddress(new InetSocketAddress(Programs.HOST, 0))
                    .addService(service)
                    .build()
                    .start()
                    .getPort());
        }
        ManagedChannel channel = Grpc.newChannelBuilder(
                        Programs.HOST.getHostAddress() + ":" + args[0], InsecureChannelCredentials.create())
                .build();
        List<Future<byte[]>> answers = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            answers.add(ClientCalls.futureUnaryCall(
                    channel.newCall(ECHO, CallOptions.DEFAULT), Programs.payload(i * 1000)));
        }
        for (int i = 0; i < answers.size(); i++) {
            Programs.expect(Programs.payload(i * 1000), answers.get(i).get());
        }
        Programs.succeed();
    }
}
