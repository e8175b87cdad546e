// maven: io.netty:netty-codec-http:4.2.7.Final io.netty:netty-transport-native-epoll:4.2.7.Final:linux-x86_64
// flags: --enable-native-access=ALL-UNNAMED
// javac: -Xlint:-classfile
package ecosystem;

import static support.Show.show;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpUtil;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;
import support.Load;

/** A Netty HTTP server under load, on NIO and on its own native transport, with pooled direct buffers. */
public class Netty {
    static final class Responder extends SimpleChannelInboundHandler<FullHttpRequest> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
            String number = request.content().toString(StandardCharsets.UTF_8);
            ByteBuf body = context.alloc().directBuffer();
            body.writeCharSequence((request.uri() + number + "é").repeat(1 + Integer.parseInt(number) % 300),
                                   StandardCharsets.UTF_8);
            FullHttpResponse response =
                new DefaultFullHttpResponse(request.protocolVersion(), HttpResponseStatus.OK, body);
            HttpUtil.setContentLength(response, body.readableBytes());
            context.writeAndFlush(response);
        }
    }

    static final class Pipeline extends ChannelInitializer<Channel> {
        @Override
        protected void initChannel(Channel channel) {
            channel.pipeline().addLast(new HttpServerCodec(), new HttpObjectAggregator(1 << 16), new Responder());
        }
    }

    static void serve(IoHandlerFactory transport, Class<? extends ServerChannel> kind) throws Exception {
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(2, transport);
        try {
            Channel server = new ServerBootstrap()
                                 .group(group)
                                 .channel(kind)
                                 .childHandler(new Pipeline())
                                 .bind("127.0.0.1", 0)
                                 .sync()
                                 .channel();
            show(kind.getSimpleName(),
                 Load.post(((InetSocketAddress)server.localAddress()).getPort(), 5000, n -> "/page/" + n % 17));
        } finally {
            group.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync();
        }
    }

    public static void main(String[] args) throws Exception {
        serve(NioIoHandler.newFactory(), NioServerSocketChannel.class);
        serve(EpollIoHandler.newFactory(), EpollServerSocketChannel.class);
    }
}
