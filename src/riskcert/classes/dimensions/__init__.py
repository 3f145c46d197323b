"""The VC and Littlestone dimensions and the growth function, with witnesses."""
