package weft.sockets.nio;

import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.NetworkChannel;
import java.nio.channels.NotYetConnectedException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.Set;
import weft.sockets.net.OptionSocketImpl;

/** Sends the option calls of a socket adaptor to its channel. */
final class ChannelOptions extends OptionSocketImpl {
    private final NetworkChannel channel;

    /** One of a channel's calls. */
    interface Call {
        void run() throws IOException;
    }

    ChannelOptions(NetworkChannel channel) {
        this.channel = channel;
    }

    /** Runs a channel's call for an adaptor, which reports the wrong state as a {@link SocketException}. */
    static void translate(Call call) throws IOException {
        try {
            call.run();
        } catch (NotYetConnectedException e) {
            throw new SocketException("Socket is not connected", e);
        } catch (AlreadyConnectedException e) {
            throw new SocketException("Already connected", e);
        } catch (AlreadyBoundException e) {
            throw new SocketException("Already bound", e);
        } catch (UnsupportedAddressTypeException e) {
            throw new SocketException("Unsupported address type", e);
        } catch (UnresolvedAddressException e) {
            throw new SocketException("Unresolved address", e);
        }
    }

    @Override
    protected <T> void setOption(SocketOption<T> option, T value) throws IOException {
        channel.setOption(option, value);
    }

    @Override
    protected <T> T getOption(SocketOption<T> option) throws IOException {
        return channel.getOption(option);
    }

    @Override
    protected Set<SocketOption<?>> supportedOptions() {
        return channel.supportedOptions();
    }

    @Override
    protected Socket kernel() throws SocketException {
        return channel instanceof WeftSocketChannel socket ? socket.kernel().socket() : super.kernel();
    }
}
