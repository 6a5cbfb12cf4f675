package weft.dropin.programs;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousChannelGroup;
import java.nio.channels.AsynchronousServerSocketChannel;
import java.nio.channels.AsynchronousSocketChannel;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;

/** Listens and connects with the JDK's asynchronous channels, and tells how each went. */
public final class AsynchronousPair {
    private AsynchronousPair() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        var group = AsynchronousChannelGroup.withThreadPool(Executors.newSingleThreadExecutor());
        try (var listener = AsynchronousServerSocketChannel.open(group)) {
            listener.bind(new InetSocketAddress(Programs.HOST, 0));
            System.out.println("listening");
        } catch (IOException e) {
            System.out.println(e);
        }
        try (var listener = new ServerSocket(0, 0, Programs.HOST);
                var client = AsynchronousSocketChannel.open()) {
            client.connect(listener.getLocalSocketAddress()).get();
            client.write(ByteBuffer.wrap(new byte[] {42})).get();
            System.out.println("sent " + listener.accept().getInputStream().read());
        } catch (ExecutionException e) {
            System.out.println(e.getCause());
        }
        System.exit(0);
    }
}
