"""The optimal policies over two or more symbols."""
