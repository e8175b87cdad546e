// flags:
// flags: -XX:UseAVX=2
// flags: -XX:UseAVX=0
import static support.Show.show;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.security.Signature;
import java.security.spec.NamedParameterSpec;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.KEM;
import javax.crypto.spec.ChaCha20ParameterSpec;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** The checksums, digests, ciphers, products and sorts that the VM replaces, at every awkward length. */
public class LibraryKernels {
    static final Random random = new Random(7);

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    static long checksums(Checksum checksum) {
        long sum = 0;
        byte[] data = bytes(300);
        for (int length = 0; length < 290; length++) {
            checksum.update(data, length % 7, length);
            checksum.update(length);
            sum = sum * 31 + checksum.getValue();
        }
        byte[] large = bytes(140_077);
        ByteBuffer direct = ByteBuffer.allocateDirect(large.length).put(large);
        for (int length = 250; length < large.length; length += 1 + length / 7) {
            checksum.update(large, 1, length);
            checksum.update(direct.slice(0, length).position(length % 5));
        }
        Arrays.fill(large, (byte)-1);
        checksum.update(large);
        return sum ^ checksum.getValue();
    }

    static int base64(Base64.Encoder encoder, Base64.Decoder decoder) {
        int sum = Arrays.hashCode(decoder.decode(encoder.encode(bytes(200_000))));
        for (int length = 0; length < 130; length++) {
            byte[] text = encoder.encode(bytes(length));
            sum = sum * 31 + Arrays.hashCode(text) + Arrays.hashCode(decoder.decode(text));
            if (length == 0) continue;
            text[random.nextInt(text.length)] = (byte)random.nextInt();
            try {
                sum += Arrays.hashCode(decoder.decode(text));
            } catch (IllegalArgumentException e) {
                sum += e.getMessage().hashCode();
            }
        }
        return sum;
    }

    static int digests(String algorithm) throws GeneralSecurityException {
        MessageDigest digest = MessageDigest.getInstance(algorithm);
        int sum = 0;
        for (int length = 0; length < 100_000; length += length < 300 ? 5 : length) {
            digest.update(bytes(length + 3), 3, length);
            sum = sum * 31 + Arrays.hashCode(digest.digest());
        }
        return sum;
    }

    static int cipher(String transformation, int keySize) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance(transformation);
        var key = new SecretKeySpec(bytes(keySize), transformation.split("/")[0]);
        int sum = 0;
        for (int length = 0; length < (transformation.startsWith("AES") ? 120_000 : 700);
             length += length < 1700 ? 137 : 3 * length) {
            byte[] start = bytes(cipher.getBlockSize()), plain = bytes(length);
            Arrays.fill(start, 1 + length % 7, start.length, (byte)-1); // so that the counter carries
            var parameters = transformation.contains("ECB")   ? null
                             : transformation.contains("GCM") ? new GCMParameterSpec(128, start)
                                                              : new IvParameterSpec(start);
            cipher.init(Cipher.ENCRYPT_MODE, key, parameters);
            byte[] sealed = new byte[cipher.getOutputSize(length)];
            int written = cipher.update(plain, 0, length / 3, sealed);
            cipher.doFinal(plain, length / 3, length - length / 3, sealed, written);
            cipher.init(Cipher.DECRYPT_MODE, key, parameters);
            sum = sum * 31 + Arrays.hashCode(sealed) + Arrays.hashCode(cipher.doFinal(sealed));
            cipher.init(Cipher.DECRYPT_MODE, key, parameters);
            sum += Arrays.hashCode(Arrays.copyOf(sealed, cipher.doFinal(sealed, 0, sealed.length, sealed)));
        }
        return sum;
    }

    static int chacha() throws GeneralSecurityException {
        int sum = 0;
        for (int length = 0; length < 100_000; length += length < 1200 ? 23 : 2 * length) {
            var key = new SecretKeySpec(bytes(32), "ChaCha20");
            Cipher plain = Cipher.getInstance("ChaCha20"), sealing = Cipher.getInstance("ChaCha20-Poly1305");
            plain.init(Cipher.ENCRYPT_MODE, key, new ChaCha20ParameterSpec(bytes(12), length % 9 - 8)); // which wraps
            sealing.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(bytes(12)));
            byte[] extra = bytes(length / 2);
            if (length % 2 == 0) Arrays.fill(extra, (byte)-1); // for the most carries
            sealing.updateAAD(extra);
            sum = sum * 31 + Arrays.hashCode(sealing.update(bytes(length % 50))) +
                  Arrays.hashCode(sealing.doFinal(bytes(length))) + Arrays.hashCode(plain.doFinal(bytes(length)));
        }
        return sum;
    }

    static BigInteger number(int bits) {
        return bits % 3 == 0 ? BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE) : new BigInteger(bits, random);
    }

    static int numbers() {
        int sum = number(40_000).multiply(number(100)).hashCode();
        for (int bits = 32; bits < 4500; bits += 64 + bits % 61) {
            BigInteger a = number(bits), b = number(33 + random.nextInt(2000));
            sum = sum * 31 + a.multiply(b).hashCode() + a.multiply(a).hashCode() + a.pow(3).hashCode();
            sum += b.modPow(number(70), a.setBit(0)).hashCode();
        }
        return sum;
    }

    static int sorts() {
        double[] odd = {Double.NaN, -0.0, 0.0, Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY};
        int sum = 0;
        for (int length = 2; length < 5000; length += 1 + length / 3) {
            int bound = length % 2 == 0 ? 9 : Integer.MAX_VALUE;
            int[] ints = random.ints(length, -bound, bound).toArray();
            long[] longs = Arrays.stream(ints).mapToLong(i -> (long)i << 30).toArray();
            double[] doubles = Arrays.stream(ints).mapToDouble(i -> i % 7 == 3 ? odd[random.nextInt(5)] : i).toArray();
            float[] floats = new float[length];
            for (int i = 0; i < length; i++) floats[i] = (float)doubles[i];
            Arrays.sort(ints, 1, length - 1);
            Arrays.sort(longs);
            Arrays.sort(doubles, 1, length);
            Arrays.sort(floats);
            sum = sum * 31 + Arrays.deepHashCode(new Object[] {ints, longs, doubles, floats});
        }
        return sum;
    }

    @SuppressWarnings("serial")
    static final class Predictable extends SecureRandom {
        @Override
        public void nextBytes(byte[] bytes) {
            random.nextBytes(bytes);
        }
    }

    static KeyPair latticeKeys(String name) throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance(name);
        generator.initialize(new NamedParameterSpec(name), new Predictable());
        return generator.generateKeyPair();
    }

    static void lattices(String kemName, String signatureName) throws GeneralSecurityException {
        KeyPair keys = latticeKeys(kemName);
        KEM kem = KEM.getInstance(kemName);
        KEM.Encapsulated sent = kem.newEncapsulator(keys.getPublic(), new Predictable()).encapsulate();
        show(kemName, Arrays.hashCode(sent.encapsulation()),
             sent.key().equals(kem.newDecapsulator(keys.getPrivate()).decapsulate(sent.encapsulation())));
        keys = latticeKeys(signatureName);
        Signature signer = Signature.getInstance(signatureName);
        signer.initSign(keys.getPrivate(), new Predictable());
        byte[] signature = signer.sign();
        signer.initVerify(keys.getPublic());
        show(signatureName, Arrays.hashCode(signature), signer.verify(signature));
    }

    public static void main(String[] arguments) throws GeneralSecurityException {
        show("checksums", checksums(new CRC32()), checksums(new CRC32C()), checksums(new Adler32()));
        show("base64", base64(Base64.getEncoder(), Base64.getDecoder()),
             base64(Base64.getUrlEncoder(), Base64.getUrlDecoder()),
             base64(Base64.getMimeEncoder(), Base64.getMimeDecoder()));
        for (String name : "MD2 MD5 SHA-1 SHA-224 SHA-256 SHA-384 SHA-512 SHA3-224 SHA3-512 SHAKE128-256".split(" "))
            show(name, digests(name));
        show("ChaCha20", chacha());
        for (String mode : new String[] {"ECB/PKCS5Padding", "CBC/PKCS5Padding", "CTR/NoPadding", "GCM/NoPadding"})
            show(mode, cipher("AES/" + mode, 16), cipher("AES/" + mode, 24), cipher("AES/" + mode, 32));
        show("another cipher", cipher("DESede/CTR/NoPadding", 24), cipher("DESede/CBC/PKCS5Padding", 24),
             cipher("DESede/ECB/PKCS5Padding", 24));
        lattices("ML-KEM-512", "ML-DSA-44");
        lattices("ML-KEM-1024", "ML-DSA-87");
        show("numbers", numbers());
        show("sorts", sorts());
    }
}
